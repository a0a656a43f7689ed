"""Every page in the URLconf, filled with awkward text and empty, in a real browser."""

import json
import re
import time
from urllib.parse import urlencode

from allauth.mfa.totp.internal.auth import hotp_value
from playwright.sync_api import expect

from tenants.operators.roles import Role
from tests.support.furnishing import AWKWARD, Furnished
from tests.support.pages import page_faults
from tests.support.routes import console_routes, public_routes
from tests.support.running import scenario
from tests.support.walking import queries

PASSWORD = "correct horse battery"
LOADING = ".htmx-request, [hx-trigger=load]:not([hidden]), details .spinner"


def addresses(own):
    links = {"join": own.ids["join"], "reset": own.ids["reset"], "setup": "used", "guest": "used"}
    found = [f"/{route.filled(route.values(links))}" for route in public_routes("GET")]
    for route in console_routes("GET"):
        query = urlencode(route.among(queries(own), {}))
        found.append(f"/o/{own.api.tenant_id}/{route.filled(own.values(route))}?{query}".removesuffix("?"))
    found.append(f"/o/{own.api.tenant_id}/agents/new?kind=hosted")
    return pages_among(found, own.admin)


def pages_among(candidates, operator, holding=()):
    """Whole pages, each once: no fragments, downloads, redirects or routes that only take a POST."""
    pages = {}
    for address in candidates:
        text = operator.client.get(address).getvalue().decode(errors="replace").lstrip()
        if text.startswith("<!doctype") and (not holding or any(part in text for part in holding)):
            pages.setdefault(re.search("<main.*</main>", text, re.S)[0], address)
    return list(pages.values())


def faults_at(page, site, visited):
    faults = {}
    for address in visited:
        page.goto(site + address)
        page.locator(".page details:not(.menu)").evaluate_all("all => all.forEach(one => one.open = true)")
        expect(page.locator(LOADING)).to_have_count(0)
        if faults:  # The sidebar is the same everywhere, and a fifth of axe's work.
            page.evaluate("document.getElementById('sidebar')?.remove()")
        faults[address] = page_faults(page)
    return {address: found for address, found in faults.items() if found}


def test_every_page_is_accessible_fits_and_keeps_text_as_text(open_page, site, server, monkeypatch):
    own = Furnished(server, monkeypatch, "a" * 58, AWKWARD)
    visited, signed_out = addresses(own), ["/accounts/login/", f"/join/{own.ids['join']}"]
    assert len(visited) > 80
    assert faults_at(open_page(own.admin), site, visited) == {}
    assert faults_at(open_page(None, signed_out[0]), site, signed_out) == {}


def test_every_empty_page_is_accessible_and_fits(open_page, site, admin):
    paths = [
        f"/o/{admin.tenant_id}/{route.path}" for route in console_routes("GET") if "<>" not in route.path
    ]
    visited = pages_among(paths, admin, holding=('class="empty"', "first-steps"))
    assert len(visited) > 15
    assert faults_at(open_page(admin), site, visited) == {}


def test_the_pages_that_refuse_are_accessible_and_fit(open_page, site, api, settings):
    settings.IMPROVEMENTS_ENABLED = False
    visited = [f"/o/{api.tenant_id}/{path}" for path in ("", "keys", "runs/gone", "proposals")]
    assert faults_at(open_page(api.as_operator(Role.VIEWER)), site, visited) == {}


def test_the_pages_that_only_a_form_leads_to_are_accessible_and_fit(open_page, site, admin, build):
    def press(name):
        with page.expect_navigation():
            page.get_by_role("button", name=name).click()
        assert page_faults(page) == [], name

    build.agent(name="shop")
    admin.user.set_password(PASSWORD)
    admin.user.save()
    page = open_page(None, f"/o/{admin.tenant_id}/keys/new?preset=ci")
    page.get_by_label("E-mail address").fill(admin.user.email)
    page.get_by_label("Password").fill(PASSWORD)
    press("Sign in")
    page.get_by_label("Name", exact=True).fill(AWKWARD)
    press("Make the key")
    expect(page.get_by_label("Name", exact=True)).to_be_focused()
    page.keyboard.press("Control+A")
    page.keyboard.insert_text(AWKWARD[:190])
    press("Make the key")
    expect(page.get_by_text("Copy it now.")).to_be_visible()

    page.goto(f"{site}/o/{admin.tenant_id}/suites/import")
    suite = {"name": AWKWARD[:190], "agents": ["shop"], "scenarios": [scenario(AWKWARD, title=AWKWARD[:190])]}
    file = {"name": "suite.json", "mimeType": "application/json", "buffer": json.dumps(suite).encode()}
    page.get_by_label("File", exact=True).set_input_files(file)
    expect(page.locator("#preview")).to_contain_text("Unbroken")
    assert page_faults(page) == []

    page.goto(f"{site}/accounts/2fa/totp/activate/")
    page.get_by_label("Password").fill(PASSWORD)
    press("Confirm")
    secret = page.get_by_label("Authenticator secret").input_value()
    page.get_by_label("Authenticator code").fill(f"{hotp_value(secret, int(time.time()) // 30):06}")
    press("Activate")
    for path in ("", "recovery-codes/generate/", "totp/deactivate/"):
        assert page.goto(f"{site}/accounts/2fa/{path}").ok and page_faults(page) == [], path
