"""Where an agent that runs elsewhere is reached, and how its answer is read."""

from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal, Self

import jmespath
from django.utils.translation import gettext as _
from pydantic import (
    AfterValidator,
    Field,
    StringConstraints,
    ValidationInfo,
    field_validator,
    model_validator,
)
from yarl import URL

from runtime.json_schemas import schema_check
from runtime.placeholders import names_in
from tenants.outbound import ApiKey, Headers, Url
from tenants.schemas import Json, Name, Schema

BUILT_IN = ("input", "messages", "thread_id", "thread_uuid")


def _path(expression: str) -> str:
    try:
        jmespath.compile(expression)
    except (ValueError, RecursionError):
        raise ValueError(_("Input should be a JMESPath expression, such as messages[-1].content")) from None
    return expression


def _host(pattern: str) -> str:
    if any(mark in pattern for mark in "/@ ") or not pattern.rpartition("*")[2].strip(".:"):
        raise ValueError(_("Input should be a host, such as staging.example.com or *.preview.example.com"))
    return pattern.lower()


Path = Annotated[str, StringConstraints(min_length=1, max_length=500), AfterValidator(_path)]
Host = Annotated[Name, AfterValidator(_host)]


class Endpoint(Schema):
    """What is stored and shown. It holds no credentials."""

    protocol: Literal["openai", "http"]
    variables: Json | None = Field(None, description="A JSON Schema object, as for a prompt.")
    url: Url
    request: Json | list[Any] | None = Field(
        None, validate_default=True, description="The body's template. For `openai`: further fields to send."
    )
    answer_path: Path | None = Field(None, description="JMESPath. For `http`, the default is the whole body.")
    tool_calls_path: Path | None = Field(None, description="JMESPath to a list of tool calls or of messages.")
    model: Name | None = Field(None, description="For `openai`: the `model` to send.")
    reports_tool_calls: bool = Field(False, description="For `openai`: its message lists the calls it made.")
    preview_hosts: list[Host] = Field([], max_length=20, description="Other hosts that get the credentials.")

    @field_validator("variables")
    @classmethod
    def _variables(cls, schema: Json | None) -> Json | None:
        if schema is not None:
            schema_check(schema)
            if taken := [name for name in BUILT_IN if name in schema.get("properties", {})]:
                raise ValueError(_("%(name)s is a built-in placeholder") % {"name": taken[0]})
        return schema

    @field_validator("url", "request")
    @classmethod
    def _placeholders(cls, template: Any, info: ValidationInfo) -> Any:
        declared = (info.data.get("variables") or {}).get("properties", {})
        if "variables" in info.data and (unknown := sorted(names_in(template) - {*BUILT_IN, *declared})):
            raise ValueError(
                _("%(name)s is not one of %(names)s, and not declared in variables")
                % {"name": unknown[0], "names": ", ".join(BUILT_IN)}
            )
        return template

    @field_validator("request")
    @classmethod
    def _request(cls, template: Any, info: ValidationInfo) -> Any:
        protocol = info.data.get("protocol")
        if protocol == "http" and template is None:
            raise ValueError(_('The http protocol needs a template, such as {"message": "{{input}}"}'))
        if protocol == "openai" and isinstance(template, list):
            raise ValueError("Input should be an object")
        return template

    @model_validator(mode="after")
    def _tool_calls_are_readable(self) -> Self:
        if self.reports_tool_calls and self.protocol == "http" and not self.tool_calls_path:
            raise ValueError(_("With the http protocol, tool_calls_path says where the tool calls are"))
        return self

    def trusts(self, url: str) -> bool:
        """Whether the stored credentials may go to `url`. Never in the clear, if they do not already."""
        own, other = URL(self.url), URL(url)
        if own.scheme == "https" and other.scheme != "https":
            return False
        names = (other.host or "", f"{other.host}:{other.port}")
        listed = any(fnmatchcase(name, pattern) for name in names for pattern in self.preview_hosts)
        return listed or (own.host, own.port) == (other.host, other.port)


class EndpointIn(Endpoint):
    api_key: ApiKey | None = Field(None, description="Sent as a bearer token, and never shown again.")
    headers: Headers | None = Field(None, description="Never shown again.")
