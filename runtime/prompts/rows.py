"""A schema of variables as rows that a person can fill in, and back."""

import json
from typing import Any

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from runtime.placeholders import as_text
from runtime.prompts.binding import declared
from runtime.prompts.values import NAME
from tenants.console.forms import JsonText
from tenants.schemas import Json

TYPES = {
    "string": gettext_lazy("Text"),
    "number": gettext_lazy("Number"),
    "integer": gettext_lazy("Whole number"),
    "boolean": gettext_lazy("True or false"),
}
COLUMNS = ("name", "type", "required", "default", "enum")
BLANK_ROWS = 2


def value_of(kind: Any, text: str) -> Any:
    """A text that does not fit its type stays a text, which the schema then refuses by name."""
    if kind not in ("number", "integer", "boolean"):
        return text
    try:
        return json.loads(text.lower())
    except (ValueError, RecursionError):
        return text


def rows_of(schema: Json | None) -> list[Json]:
    return [
        {
            "name": name,
            "type": rule.get("type"),
            "required": "yes" if name in (schema or {}).get("required", []) else "",
            "default": as_text(rule.get("default")),
            "enum": ", ".join(map(as_text, rule.get("enum", []))),
        }
        for name, rule in declared(schema).items()
    ]


def schema_of(rows: list[Json]) -> Json | None:
    required = [row["name"] for row in rows if row["required"]]
    schema = {"type": "object", "properties": {row["name"]: _rule(row) for row in rows}}
    return (schema | {"required": required} if required else schema) if rows else None


def variables_field(schema: Json | None, **options: Any) -> forms.Field:
    """Rows, unless the schema says more than rows can hold: then it is edited as JSON."""
    rows = rows_of(schema)
    plain = all(map(_fits_inputs, rows)) and _gist(schema_of(rows)) == _gist(schema)
    return (VariableRows if plain else JsonText)(required=False, initial=schema, **options)


class RowsWidget(forms.Widget):
    template_name = "prompts/rows.html"
    use_fieldset = True

    def get_context(self, name: str, value: Any, attrs: Any) -> Json:
        rows = value if isinstance(value, list) else rows_of(value)
        return {"name": name, "rows": rows + [{"required": "yes"}] * BLANK_ROWS, "types": TYPES}

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[Json]:
        columns = [data.getlist(f"{name}-{column}") for column in COLUMNS]
        rows = [dict(zip(COLUMNS, cells, strict=True)) for cells in zip(*columns, strict=False)]
        return [row | {"name": row["name"].strip()} for row in rows if row["name"].strip()]


class VariableRows(forms.Field):
    widget = RowsWidget

    def completed(self, schema: Json | None, used: set[str]) -> Json | None:
        """A placeholder that has no row becomes a required text. Untouched rows change nothing."""
        text = {"type": "string", "required": "yes", "default": "", "enum": ""}
        new = [text | {"name": name} for name in sorted(used - declared(schema).keys())]
        schema = schema_of(rows_of(schema) + new)
        return self.initial if _gist(schema) == _gist(self.initial) else schema

    def to_python(self, value: Any) -> Json | None:
        names = [row["name"] for row in value]
        for name in names:
            if not NAME.fullmatch(name):
                raise forms.ValidationError(
                    _("%(name)s is not a name: use letters, digits and _, and no digit first.")
                    % {"name": name}
                )
            if names.count(name) > 1:
                raise forms.ValidationError(_("%(name)s is declared twice.") % {"name": name})
        return schema_of(value)


def _fits_inputs(row: Json) -> bool:
    """A one-line input would drop a line break."""
    return row["type"] in list(TYPES) and not {"\n", "\r"} & set(row["default"] + row["enum"])


def _rule(row: Json) -> Json:
    rule = {"type": row["type"]}
    if choices := [text.strip() for text in row["enum"].split(",") if text.strip()]:
        rule["enum"] = [value_of(row["type"], text) for text in choices]
    return rule | {"default": value_of(row["type"], row["default"])} if row["default"] else rule


def _gist(schema: Json | None) -> Json:
    whole = {"type": "object", "properties": {}} | (schema or {})
    return whole | {"required": sorted(whole.get("required", []))}
