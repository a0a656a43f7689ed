from django.db import transaction
from django.utils.translation import gettext as _

from runtime.agents.users import agents_using, need_unused
from runtime.credentials import need_same_origin
from runtime.placeholders import names_in
from runtime.tools.models import Tool
from runtime.tools.schemas import HttpIn, ToolIn, ToolPatch
from tenants.actors import Actor
from tenants.audit.services import audit
from tenants.errors import Conflict, Invalid
from tenants.operators.roles import Role
from tenants.owned import unique_name
from tenants.schemas import Json
from tenants.sealed import seal


def need_tool_writer(actor: Actor) -> None:
    """Tools have no drafts: a change takes effect at once, like publishing."""
    actor.need("tools", role=Role.ADMINISTRATOR)


def need_declared(variables: Json, *templates: object) -> None:
    if unknown := sorted(names_in(templates) - variables.keys()):
        raise Invalid(
            "variables",
            _("The variable %(name)s is used in the URL or a header, but not declared.")
            % {"name": unknown[0]},
        )


@transaction.atomic
def tool_create(actor: Actor, data: ToolIn) -> Tool:
    need_tool_writer(actor)
    actor.need_allowed("tools", data.name)
    tool = Tool(organisation=actor.organisation, **data.model_dump() | _http(None, data.http))
    with unique_name(tool):
        tool.save(force_insert=True)
    need_declared(tool.variables, tool.http, tool.headers)
    audit(actor, "tools.created", tool.id)
    return tool


@transaction.atomic
def tool_update(actor: Actor, tool_id: str, patch: ToolPatch) -> Tool:
    tool, changes = _own_tool(actor, tool_id), patch.given()
    tool.change(**changes | (_http(tool, patch.http) if "http" in changes else {}))
    need_declared(tool.variables, tool.http, tool.headers)
    audit(actor, "tools.updated", tool.id, fields=sorted(changes))
    return tool


@transaction.atomic
def tool_delete(actor: Actor, tool_id: str) -> None:
    tool = _own_tool(actor, tool_id)
    need_unused(actor, tool.name, agents_using(actor, "tools", [tool.name]))
    audit(actor, "tools.deleted", tool.id)
    tool.delete()


def _own_tool(actor: Actor, tool_id: str) -> Tool:
    need_tool_writer(actor)
    tool = Tool.find(actor, tool_id, lock=True)
    if tool.connector_id:
        raise Conflict(
            _("%(name)s belongs to a connector; change or refresh that instead.") % {"name": tool.name}
        )
    return tool


def _http(tool: Tool | None, http: HttpIn | None) -> Json:
    if http is None:
        return {"http": None, "sealed_headers": None}
    sealed = seal(http.headers) if http.headers else None
    if tool and tool.sealed_headers and "headers" not in http.model_fields_set:
        need_same_origin("http.headers", tool.http["url"], http.url)
        sealed = tool.sealed_headers
    return {"http": http.model_dump(exclude={"headers"}), "sealed_headers": sealed}
