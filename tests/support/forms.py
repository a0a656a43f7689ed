"""Sending a page's form back as a browser would, without starting one."""

from html.parser import HTMLParser

from tests.support.pages import send, show


class _Controls(HTMLParser):
    """The values of the controls in a page's forms, by where they post to: "" for the page itself."""

    def __init__(self):
        super().__init__()
        self.forms, self.values, self.inside, self.open = {}, {}, False, None

    def handle_starttag(self, tag, pairs):
        given = dict(pairs)
        if tag == "form":
            self.inside = given.get("method") == "post" or "hx-post" in given
            if self.inside:
                self.values = self.forms.setdefault(given.get("action") or given.get("hx-post") or "", {})
        elif not self.inside:
            return
        elif tag in ("select", "textarea"):
            self.open = tag, self.values.setdefault(given["name"], [])
            self.open[1].append(None if tag == "select" else "")
        elif tag == "option" and self.open and (self.open[1][-1] is None or "selected" in given):
            self.open[1][-1] = given.get("value")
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


def forms_in(html):
    controls = _Controls()
    controls.feed(html)
    return {
        address: {name: [value or "" for value in values] for name, values in form.items()}
        for address, form in controls.forms.items()
    }


def opened(operator, path):
    return forms_in(show(operator, path)).get("", {})


def fill(operator, path, expect=302, **changes):
    """Open the page, change these fields and send its form."""
    return send(operator, path, expect, **opened(operator, path) | changes)


def made_id(response):
    return response.url.partition("?")[0].rpartition("/")[2]
