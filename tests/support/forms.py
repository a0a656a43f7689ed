"""Sending a page's form back as a browser would, without starting one."""

from html.parser import HTMLParser

from tests.support.pages import send, show


class _Controls(HTMLParser):
    """The values of the controls in the forms of a page that post to the page itself."""

    def __init__(self):
        super().__init__()
        self.values, self.inside, self.open = {}, False, None

    def handle_starttag(self, tag, pairs):
        given = dict(pairs)
        if tag == "form":
            self.inside = given.get("method") == "post" and "action" not in given
        elif not self.inside:
            return
        elif tag in ("select", "textarea"):
            self.open = tag, self.values.setdefault(given["name"], [])
            self.open[1].append(None if tag == "select" else "")
        elif tag == "option" and self.open and (self.open[1][-1] is None or "selected" in given):
            self.open[1][-1] = given["value"]
        elif tag == "input" and "name" in given:
            if given.get("type") not in ("checkbox", "radio"):
                self.values.setdefault(given["name"], []).append(given.get("value") or "")
            elif "checked" in given:
                self.values.setdefault(given["name"], []).append(given.get("value") or "on")

    def handle_data(self, text):
        if self.open and self.open[0] == "textarea":
            self.open[1][-1] += text.removeprefix("\n").replace("\n", "\r\n")

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self.open = None
        self.inside &= tag != "form"


def opened(operator, path):
    controls = _Controls()
    controls.feed(show(operator, path))
    return {name: [value or "" for value in values] for name, values in controls.values.items()}


def fill(operator, path, expect=302, **changes):
    """Open the page, change these fields and send its form."""
    return send(operator, path, expect, **opened(operator, path) | changes)


def made_id(response):
    return response.url.partition("?")[0].rpartition("/")[2]
