from typing import Any, get_args

from django import forms
from django.utils.translation import gettext_lazy as _

from runtime.credential_forms import CredentialForm, HeaderLines
from runtime.tools.models import Connector, Tool
from runtime.tools.schemas import Method
from tenants.console.forms import JsonText, Lines, TextArea
from tenants.schemas import Json
from tenants.sealed import KeyLost

NO_PARAMETERS = {"type": "object", "properties": {}}


def _headers() -> HeaderLines:
    hint = _(
        "One to a line, stored encrypted. A value may hold a variable, as in Authorization: Bearer {{token}}."
    )
    return HeaderLines(label=_("Headers"), help_text=hint)


class WithVariables(CredentialForm):
    """Two lists of names stand for `variables`. The name is fixed once the row exists."""

    headers_field: str

    variables = Lines(
        label=_("Variables"),
        required=False,
        help_text=_("Names, one to a line. Each request gives their values in tool_variables."),
    )
    secrets = Lines(
        label=_("Secret variables"),
        required=False,
        help_text=_("The same, but their values are masked in whatever the tool sends back."),
    )

    def __init__(self, *sent: Any, row: Tool | Connector | None = None, **options: Any) -> None:
        super().__init__(*sent, **options)
        self.order_fields([name for name in self.fields if name not in ("variables", "secrets")])
        if row:
            del self.fields["name"]
            try:
                self.note_stored(self.headers_field, row.header_names)
            except KeyLost:
                self.note_lost(self.headers_field)
            for field, secret in (("variables", False), ("secrets", True)):
                self.initial[field] = [
                    name for name, rule in row.variables.items() if rule["secret"] == secret
                ]

    def document(self) -> Json:
        data = super().document()
        secrets = data.pop("secrets")
        return data | {
            "variables": {name: {"secret": name in secrets} for name in data["variables"] + secrets}
        }


class ToolForm(WithVariables):
    headers_field = "http__headers"

    name = forms.CharField(label=_("Name"), help_text=_("Letters, digits, _ and -. It cannot change later."))
    description = TextArea(
        label=_("Description"), required=False, help_text=_("The model decides from this when to call it.")
    )
    parameters = JsonText(
        label=_("Parameters"), initial=NO_PARAMETERS, required=False, help_text=_("A JSON Schema object.")
    )
    http__url = forms.CharField(
        label=_("URL"),
        required=False,
        help_text=_("Without one the tool is only a declaration, which scenarios can mock."),
    )
    http__method = forms.ChoiceField(
        label=_("Method"),
        choices=[(method, method) for method in get_args(Method)],
        initial="POST",
        help_text=_("The arguments go out as the JSON body; with GET, as the query."),
    )
    http__headers = _headers()

    def document(self) -> Json:
        data = super().document()
        reachable = data["http"]["url"] or data["http"].get("headers")
        parameters = NO_PARAMETERS if data["parameters"] is None else data["parameters"]
        return data | {"parameters": parameters, "http": data["http"] if reachable else None}


class ConnectorForm(WithVariables):
    headers_field = "headers"

    name = forms.CharField(
        label=_("Name"),
        help_text=_("Its tools are named after it, as in shop__find_order. It cannot change later."),
    )
    url = forms.CharField(
        label=_("URL"), help_text=_("The server’s streamable HTTP address, often ending in /mcp.")
    )
    headers = _headers()
    tool_variables = HeaderLines(
        label=_("Values for reading its tools"),
        help_text=_("Only if the server lists its tools to nobody without them. They are not stored."),
    )

    def __init__(self, *sent: Any, **options: Any) -> None:
        super().__init__(*sent, **options)
        self.order_fields([name for name in self.fields if name != "tool_variables"])
        self.fields["tool_variables"].widget.attrs["placeholder"] = "token: …"
