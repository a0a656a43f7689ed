"""Every page in the URLconf, filled with awkward text and empty, in a real browser."""

import re
from urllib.parse import urlencode

from tests.support.furnishing import AWKWARD, Furnished
from tests.support.pages import accessibility_faults
from tests.support.routes import console_routes, public_routes
from tests.support.walking import queries

# A tablet upright and on its side, where the sidebar takes room, and a laptop.
WIDTHS = (820, 1024, 1360)
FAULTS = """() => {
  const some = (selector, test) => [...document.querySelectorAll(selector)].some(test);
  return Object.entries({
    "text became markup": some("marquee", () => true),
    "the page scrolls sideways": document.documentElement.scrollWidth > innerWidth,
    "a table scrolls sideways": some(".table-wrap", (box) => box.scrollWidth > box.clientWidth),
    "a row has more or fewer cells than its table has columns": some("table:has(thead) tr", (row) =>
      !row.querySelector("[colspan]") && [...row.cells].filter((cell) => cell.offsetWidth).length
        !== [...row.closest("table").rows[0].cells].filter((cell) => cell.offsetWidth).length),
    "the title takes over the page": some(".page-header h1", (title) => title.offsetHeight > 64),
    "a tile is alone on its row": some(".tile:last-child:nth-child(n + 3)", (tile) =>
      tile.offsetTop > tile.previousElementSibling.offsetTop),
  }).filter(([, found]) => found).map(([fault]) => `${fault} at ${innerWidth} px`);
}"""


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
        page.wait_for_selector("[hx-trigger=load]:not([hidden])", state="detached")
        found = []
        for width in WIDTHS:
            page.set_viewport_size({"width": width, "height": 860})
            found += page.evaluate(FAULTS)
        faults[address] = found + accessibility_faults(page)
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
