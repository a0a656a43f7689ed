"""A value as the text in an input, and back."""

import json
import re
from typing import Any

from django.utils.translation import gettext as _

from tenants.columns import mended

# A Dutch tablet offers only the comma. 1,000 is read differently around the world, so it is refused.
_DECIMAL_COMMA = re.compile(r"\s*-?(0,[0-9]+|[0-9]+,(?![0-9]{3}\b)[0-9]+)\s*")


def typed(widget: str, value: Any) -> str:
    """The value as an input shows it."""
    if widget == "flag":
        return "on" if value else ""
    if widget == "lines":
        return "\n".join(value or [])
    if widget in ("number", "boolean", "json"):
        return "" if value is None else json.dumps(value, ensure_ascii=False, indent=2)
    return value or ""


def typed_value(widget: str, value: Any) -> str:
    """For an input where null is a value, and not the lack of one."""
    return "null" if value is None else typed(widget, value)


def untyped(widget: str, text: str) -> Any:
    """The value of an input. Raises ValueError with what to write instead."""
    if widget == "flag":
        return bool(text)
    if widget == "lines":
        return [line.strip() for line in text.split("\n") if line.strip()]
    if widget == "number":
        text = text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text
        return _literal(text, (int, float), _("Write a number, such as 3 or 1.5"))
    if widget == "boolean":
        return _literal(text.lower(), (bool,), _("Write true or false"))
    return _json(text) if widget == "json" else text


def _json(text: str) -> Any:
    try:
        return mended(json.loads(text)) if text.strip() else None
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
