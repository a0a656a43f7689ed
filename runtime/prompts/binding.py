"""Holding a request's values to what a prompt or an endpoint declares."""

from django.utils.translation import gettext as _

from runtime.json_schemas import violation
from tenants.errors import Invalid
from tenants.schemas import Json


def declared(schema: Json | None) -> dict[str, Json]:
    properties = (schema or {}).get("properties", {})
    return {name: rule if isinstance(rule, dict) else {} for name, rule in properties.items()}


def bind(schema: Json | None, given: Json) -> Json:
    """Undeclared names are dropped and defaults filled in. A missing or unfit value is refused by name."""
    values = {}
    for name, rule in declared(schema).items():
        if name in given:
            if problem := violation(rule, given[name]):
                raise Invalid(
                    f"variables.{name}",
                    _("The value of the variable %(name)s does not fit: %(reason)s")
                    % {"name": name, "reason": problem},
                )
            values[name] = given[name]
        elif "default" in rule:
            values[name] = rule["default"]
    for name in (schema or {}).get("required", []):
        if name not in values:
            raise Invalid(
                f"variables.{name}", _("The required variable %(name)s has no value.") % {"name": name}
            )
    return values
