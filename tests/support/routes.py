"""Every route of the product, read from the URLconf, and how to fill in its parameters."""

import re
from dataclasses import dataclass

from django.urls import URLResolver, get_resolver

API, CONSOLE = "api/v1/", "o/<>/"
PARAMETER = re.compile(r"<[^>]*>")


@dataclass(frozen=True)
class Route:
    """`path` has `<>` for each parameter, and lacks the API's or the organisation's prefix."""

    method: str
    path: str
    needs: tuple = ()
    is_page: bool = False

    def __str__(self):
        return f"{self.method} {self.path}"

    def among(self, table, default=None):
        """The value of the first pattern in the table that matches, such as `POST (agents|skills)`."""
        return next((value for pattern, value in table.items() if re.fullmatch(pattern, str(self))), default)

    def values(self, ids):
        """`ids` names a parameter by all that comes before it, or by the last word and maybe the act."""
        acts, found = (self.method.lower(), self.path.rpartition("/")[2]), []
        for parameter in PARAMETER.finditer(self.path):
            before = self.path[: parameter.start() - 1]
            word = before.rpartition("/")[2]
            is_last = "<>" not in self.path[parameter.end() :]
            names = [*(f"{word} to {act}" for act in acts if is_last), before, word]
            known = [ids[name] for name in names if name in ids]
            assert known, f"{self}: the furnished organisation has no {word}"
            found.append(known[0])
        return found

    def filled(self, values):
        return self.path.replace("<>", "{}").format(*values)


def api_routes():
    """Those for keys. Each has a twin."""
    return [
        Route(method.upper(), path.removeprefix(API), _needs(view.cls, action))
        for path, view in _patterns()
        if path.startswith(API) and hasattr(view, "actions") and not path.startswith(f"{API}tenants/")
        for method, action in view.actions.items()
        if method != "head"
    ]


def twin_paths():
    return {path.removeprefix(API) for path, _ in _patterns() if path.startswith(f"{API}tenants/")}


def console_routes(*methods):
    paths = [path.removeprefix(CONSOLE) for path, _ in _patterns() if path.startswith(CONSOLE)]
    return [Route(method, path, is_page=True) for method in methods for path in paths]


def public_routes(*methods):
    """All that is left, except the pattern that catches unknown API routes."""
    paths = [
        path
        for path, view in _patterns()
        if not path.startswith((CONSOLE, "^")) and not hasattr(view, "actions")
    ]
    return [Route(method, path, is_page=True) for method in methods for path in paths]


def _needs(viewset, action):
    declared = getattr(getattr(viewset, action), "endpoint", None)
    return (*viewset.capability, *getattr(declared, "also", ()))


def _patterns(patterns=None, prefix=""):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        path = prefix + PARAMETER.sub("<>", str(each.pattern))
        if isinstance(each, URLResolver):
            yield from _patterns(each.url_patterns, path)
        else:
            yield path, each.callback
