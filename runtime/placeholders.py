"""`{{name}}` in an author's template. One pass: nothing in a value is ever read as a template."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

from pydantic_core import to_json

from tenants.schemas import Json

PLACEHOLDER = re.compile(r"\{\{ *([A-Za-z_][A-Za-z0-9_]*) *\}\}")
_HEADER_SAFE = "".join(map(chr, range(32, 127)))


def names_in(template: Any) -> set[str]:
    """The placeholders in a text, or anywhere in a JSON value."""
    return set(PLACEHOLDER.findall(to_json(template).decode()))


def as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return to_json(value, inf_nan_mode="strings").decode()


def fill_text(template: str, values: Json, encode: Callable[[str], str] = str) -> str:
    """A placeholder that is not in `values` stays as written."""
    return PLACEHOLDER.sub(lambda m: encode(as_text(values[m[1]])) if m[1] in values else m[0], template)


def fill_json(template: Any, values: Json) -> Any:
    """A text that is one placeholder and nothing else becomes the value itself, of whatever type."""
    if isinstance(template, dict):
        return {fill_text(key, values): fill_json(item, values) for key, item in template.items()}
    if isinstance(template, list):
        return [fill_json(item, values) for item in template]
    if not isinstance(template, str):
        return template
    whole = PLACEHOLDER.fullmatch(template)
    return values[whole[1]] if whole and whole[1] in values else fill_text(template, values)


def fill_url(template: str, values: Json) -> str:
    """Raises ValueError for `.` and `..` in the path, which no encoding keeps from changing it."""
    path, mark, query = template.partition("?")
    for name in PLACEHOLDER.findall(path):
        if values.get(name) in (".", ".."):
            raise ValueError(f"The value of {name} cannot be part of a URL's path")
    return fill_text(path + mark + query, values, lambda text: quote(text, safe=""))


def fill_header(template: str, values: Json) -> str:
    return fill_text(template, values, lambda text: quote(text, safe=_HEADER_SAFE))
