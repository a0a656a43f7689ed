"""Reading and using console pages, without a browser and with one."""

import html
import re

SERIOUS = {"serious", "critical"}
# Describing and handing over all that passed would take longer than the checks do.
AXE_RUN = """async (options) => {
  const found = await axe.run({resultTypes: ["violations"], selectors: false, preload: false, ...options});
  return found.violations;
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
