"""Every page in the URLconf, filled with awkward text, in a real browser."""

from urllib.parse import urlencode

from tests.support.furnishing import AWKWARD, Furnished
from tests.support.pages import accessibility_faults
from tests.support.routes import console_routes, public_routes
from tests.support.walking import queries

WIDTHS = (820, 1360)
# What a page says when text went in as markup, or sticks out of the window.
FAULTS = """() => [
  ...document.querySelectorAll("marquee").length ? ["text became markup"] : [],
  ...document.documentElement.scrollWidth > innerWidth ? [`it scrolls sideways at ${innerWidth} px`] : [],
]"""


def addresses(own):
    """Of whole pages, each once: no fragments, downloads, redirects or routes that only take a POST."""
    links = {"join": own.ids["join"], "reset": own.ids["reset"], "setup": "used", "guest": "used"}
    found = [f"/{route.filled(route.values(links))}" for route in public_routes("GET")]
    for route in console_routes("GET"):
        query = urlencode(route.among(queries(own), {}))
        found.append(f"/o/{own.api.tenant_id}/{route.filled(own.values(route))}?{query}".removesuffix("?"))
    found.append(f"/o/{own.api.tenant_id}/agents/new?kind=hosted")
    return [
        address
        for address in found
        if own.admin.client.get(address).getvalue().lstrip().startswith(b"<!doctype")
    ]


def faults_on(page):
    faults = []
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 860})
        faults += page.evaluate(FAULTS)
    return faults + accessibility_faults(page)


def test_every_page_is_accessible_fits_and_keeps_text_as_text(open_page, site, server, monkeypatch):
    own = Furnished(server, monkeypatch, "a" * 58, AWKWARD)
    signed_in, stranger = open_page(own.admin), open_page(None, "/accounts/login/")
    visits = [(signed_in, address) for address in addresses(own)]
    visits += [(stranger, address) for address in ("/accounts/login/", f"/join/{own.ids['join']}")]
    assert len(visits) > 80
    faults = {}
    for page, address in visits:
        page.goto(site + address)
        faults[address] = faults_on(page)
    assert {address: found for address, found in faults.items() if found} == {}
