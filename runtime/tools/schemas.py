from datetime import datetime
from typing import Annotated, Literal

from django.utils.translation import gettext as _
from pydantic import AfterValidator, Field, StringConstraints

from runtime.json_schemas import schema_check
from runtime.prompts.values import MAX_VARIABLES, NAME, Variables
from tenants.outbound import Headers, Url
from tenants.schemas import Description, Json, Out, Schema, omitted

LOAD_SKILL, SEARCH_TOOLS, REMEMBER = BUILT_IN = ("load_skill", "search_tools", "remember")


def _not_built_in(name: str) -> str:
    if name in BUILT_IN:
        raise ValueError(_("%(name)s is a built-in tool") % {"name": name})
    return name


def _object_schema(schema: Json) -> Json:
    schema_check(schema)
    if schema.get("type", "object") != "object":
        raise ValueError(_('The schema should have "type": "object"'))
    return schema


ToolName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,64}$"), AfterValidator(_not_built_in)]
ObjectSchema = Annotated[Json, AfterValidator(_object_schema)]
VariableName = Annotated[str, StringConstraints(pattern=f"^{NAME.pattern}$", max_length=200)]


class Variable(Schema):
    secret: bool = False


Declared = Annotated[dict[VariableName, Variable], Field(max_length=MAX_VARIABLES)]


Method = Literal["GET", "POST", "PUT", "PATCH", "DELETE"]


class Http(Schema):
    url: Url
    method: Method = "POST"


class HttpIn(Http):
    headers: Headers | None = Field(None, description="Stored encrypted, and never shown again.")


class ToolPatch(Schema):
    description: Description = ""
    parameters: ObjectSchema = omitted()
    http: HttpIn | None = None
    variables: Declared = {}


class ToolIn(ToolPatch):
    name: ToolName
    parameters: ObjectSchema = {"type": "object", "properties": {}}


class ToolOut(Out):
    id: str
    object: Literal["tool"] = "tool"
    name: str
    description: str
    parameters: Json
    http: Http | None
    variables: dict[str, Variable]
    connector_id: str | None
    withdrawn: bool = Field(description="Its connector lists it no more; it stays while an agent names it.")
    created_at: datetime


class RefreshIn(Schema):
    tool_variables: Variables = Field(
        {}, description="Fill the headers while listing the tools. Never stored."
    )


class ConnectorPatch(RefreshIn):
    url: Url = omitted()
    headers: Headers | None = Field(None, description="Stored encrypted, and never shown again.")
    variables: Declared = {}


class ConnectorIn(ConnectorPatch):
    name: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,32}$")]
    url: Url


class ConnectorOut(Out):
    id: str
    object: Literal["connector"] = "connector"
    name: str
    url: str
    variables: dict[str, Variable]
    tools: list[str] = Field(validation_alias="tool_names")
    refreshed_at: datetime
    created_at: datetime
