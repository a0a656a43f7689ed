"""The values that a request or a scenario gives for variables."""

import re
from typing import Annotated, Any

from django.utils.translation import gettext as _
from pydantic import BeforeValidator, WithJsonSchema

MAX_VARIABLES = 32
MAX_TEXT = 8_192
NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")

Value = str | int | float | bool


def _checked(values: Any) -> Any:
    """Checked as a whole, so that every refusal lands on the mapping itself."""
    if not isinstance(values, dict):
        raise ValueError("Input should be an object of names and values")
    if len(values) > MAX_VARIABLES:
        raise ValueError(_("At most %(most)s variables") % {"most": MAX_VARIABLES})
    for name, value in values.items():
        if not isinstance(name, str) or not NAME.fullmatch(name):
            raise ValueError(
                _("%(name)s is not a name: use letters, digits and _, and no digit first")
                % {"name": f"{name!r:.60}"}
            )
        if not isinstance(value, Value):
            raise ValueError(
                _("The value of %(name)s should be a text, a number or a boolean") % {"name": name}
            )
        if isinstance(value, str) and len(value) > MAX_TEXT:
            raise ValueError(
                _("The value of %(name)s is longer than %(most)s characters")
                % {"name": name, "most": MAX_TEXT}
            )
    return values


Variables = Annotated[
    dict[str, Any],
    BeforeValidator(_checked),
    WithJsonSchema(
        {
            "type": "object",
            "maxProperties": MAX_VARIABLES,
            "propertyNames": {"pattern": f"^{NAME.pattern}$"},
            "additionalProperties": {"type": ["string", "number", "boolean"], "maxLength": MAX_TEXT},
        }
    ),
]
