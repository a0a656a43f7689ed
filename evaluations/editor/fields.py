"""The inputs for a kind of check, read from its class, and how typed text becomes a value."""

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


def typed(widget: str, value: Any) -> str:
    """The value as an input shows it."""
    if widget == "flag":
        return "on" if value else ""
    if widget == "lines":
        return "\n".join(value or [])
    if widget in ("number", "boolean", "json"):
        return "" if value is None else json.dumps(value, ensure_ascii=False, indent=2)
    return value or ""


def untyped(widget: str, text: str) -> Any:
    """The value of an input. Raises ValueError with what to write instead."""
    if widget == "flag":
        return bool(text)
    if widget == "lines":
        return [line.strip() for line in text.split("\n") if line.strip()]
    if widget == "number":
        return _literal(text, (int, float), _("Write a number, such as 3 or 1.5"))
    if widget == "boolean":
        return _literal(text.lower(), (bool,), _("Write true or false"))
    return _json(text) if widget == "json" else text


def _json(text: str) -> Any:
    try:
        return json.loads(text) if text.strip() else None
    except (ValueError, RecursionError) as error:
        raise ValueError(_("This is not JSON: %(reason)s") % {"reason": error}) from None


def _literal(text: str, types: tuple[type, ...], advice: str) -> Any:
    try:
        value = _json(text)
    except ValueError:
        value = None
    if type(value) not in types:
        raise ValueError(advice)
    return value


def check_line(check: Json) -> str:
    """A stored check in a line of words, without the fields that have their default."""
    given = [
        field for field in fields_of(check["kind"]) if check.get(field.name, field.default) != field.default
    ]
    values = [
        f"{_(field.label).lower()} {json.dumps(check[field.name], ensure_ascii=False)}" for field in given
    ]
    line = _(KINDS[check["kind"]].label) + (f": {', '.join(values)}" if values else "")
    return line if check.get("required", True) else _("%(check)s (optional)") % {"check": line}
