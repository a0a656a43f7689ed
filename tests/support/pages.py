"""Reading and using console pages, without a browser and with one."""

import html
import re

SERIOUS = {"serious", "critical"}
# Describing and handing over all that passed would take longer than the checks do.
AXE_RUN = """async (options) => {
  const found = await axe.run({resultTypes: ["violations"], selectors: false, preload: false, ...options});
  return found.violations;
}"""
# A tablet upright and on its side, where the sidebar takes room, and a laptop.
WIDTHS = (820, 1024, 1360)
LAYOUT = """() => {
  const some = (selector, test) => [...document.querySelectorAll(selector)].some(test);
  const columns = (row) => [...row.cells].reduce((n, cell) => n + (cell.offsetWidth && cell.colSpan), 0);
  return Object.entries({
    "text became markup": some("marquee", () => true),
    "the page scrolls sideways": document.documentElement.scrollWidth > innerWidth,
    "a table scrolls sideways": some(".table-wrap", (box) => box.scrollWidth > box.clientWidth),
    "a table's rows differ in their columns": some("table", (table) =>
      new Set([...table.rows].map(columns)).size > 1),
    "the title takes over the page": some(".page-header h1", (title) => title.offsetHeight > 64),
    "a menu opens out of sight": some("main details.menu", (menu) => {
      menu.open = true;
      const {left, right} = menu.lastElementChild.getBoundingClientRect();
      menu.open = false;
      return left < menu.closest("main").offsetLeft || right > innerWidth;
    }),
    "a tile is alone on its row": some(".tile:last-child:nth-child(n + 3)", (tile) =>
      tile.offsetTop > tile.previousElementSibling.offsetTop),
  }).filter(([, found]) => found).map(([fault]) => `${fault} at ${innerWidth} px`);
}"""


def show(operator, path, expect=200):
    """The page's HTML. `path` lies under the operator's organisation."""
    response = operator.client.get(f"/o/{operator.tenant_id}/{path}")
    assert response.status_code == expect, response.text[-2000:]
    return response.text


def send(operator, path, expect=302, **fields):
    response = operator.client.post(f"/o/{operator.tenant_id}/{path}", fields)
    assert response.status_code == expect, response.text[-3000:]
    return response


def secret_in(response):
    """What a page shows once. Of a link, the path."""
    return re.sub("^https?://[^/]+", "", html.unescape(re.search("<pre>(.*?)</pre>", response.text)[1]))


def accessibility_faults(page):
    """What axe-core finds serious on a browser's page, in both themes."""
    from axe_playwright_python.base import AXE_SCRIPT

    page.evaluate(AXE_SCRIPT)
    found = page.evaluate(AXE_RUN, {})
    page.emulate_media(color_scheme="dark")
    found += page.evaluate(AXE_RUN, {"runOnly": ["color-contrast"]})
    page.emulate_media(color_scheme="light")
    return [
        (each["id"], node["html"]) for each in found if each["impact"] in SERIOUS for node in each["nodes"]
    ]


def page_faults(page):
    """What does not fit at some width, and what is not accessible."""
    faults = []
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 860})
        faults += page.evaluate(LAYOUT)
    return faults + accessibility_faults(page)
