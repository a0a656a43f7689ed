"""How a kind of check shows in a page, read from its class."""

import json
from functools import cache
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from evaluations.checks import KINDS, Check
from tenants.schemas import Json

_WIDGETS = {"boolean": "flag", "integer": "number", "number": "number", "array": "lines", "object": "json"}


class CheckField(NamedTuple):
    name: str
    widget: str
    label: str
    help: str
    default: Any
    choices: list[str]


@cache
def fields_of(kind: str) -> list[CheckField]:
    """What must be filled in comes first."""
    schema = KINDS[kind].model_json_schema()
    names = [name for name in schema["properties"] if name not in Check.model_fields]
    names.sort(key=lambda name: name not in schema["required"])
    return [_field(name, schema["properties"][name]) for name in names]


def _field(name: str, rule: Json) -> CheckField:
    shape = rule.get("anyOf", [rule])[0]
    if name == "arguments":
        widget = "pairs"
    elif "enum" in shape:
        widget = "choice"
    else:
        widget = _WIDGETS.get(shape["type"], "tool" if rule["title"] == "Tool" else "text")
    return CheckField(
        name, widget, rule["title"], rule.get("description", ""), rule.get("default"), shape.get("enum", [])
    )


def check_line(check: Json) -> str:
    """A stored check in a line of words, without the fields that have their default."""
    given = [
        field for field in fields_of(check["kind"]) if check.get(field.name, field.default) != field.default
    ]
    values = [_field_words(field, check[field.name]) for field in given]
    line = _(KINDS[check["kind"]].label) + (f": {', '.join(values)}" if values else "")
    return line if check.get("required", True) else _("%(check)s (optional)") % {"check": line}


def _field_words(field: CheckField, value: Any) -> str:
    if field.widget == "flag":
        return _(field.label).lower()
    if field.widget == "pairs":
        return ", ".join(f"{name} = {_words(item)}" for name, item in value.items())
    text = " → ".join(map(_words, value)) if field.widget == "lines" else _words(value)
    return text if field.name in ("expected", "pattern") else f"{_(field.label).lower()} {text}"


def _words(value: Any) -> str:
    return f"“{value}”" if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
