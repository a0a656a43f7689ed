"""MCP connectors. A server is asked for its tools first, so that no transaction waits for it."""

import re
from hashlib import sha256

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from runtime.agents.users import agents_using, names_in_use, need_unused
from runtime.credentials import need_same_origin
from runtime.placeholders import as_text, fill_header, names_in
from runtime.tools.models import Connector, Tool
from runtime.tools.schemas import ConnectorIn, ConnectorPatch, RefreshIn
from runtime.tools.services import need_declared, need_tool_writer
from tenants import background
from tenants.actors import Actor
from tenants.audit.services import audit
from tenants.errors import Conflict, Invalid, UpstreamFailed
from tenants.outbound import OutboundError
from tenants.owned import unique_name
from tenants.redaction import redact_text
from tenants.schemas import Json
from tenants.sealed import seal

MAX_NAME = 64
_LISTED = ("description", "parameters", "variables", "withdrawn")


def connector_create(actor: Actor, data: ConnectorIn) -> Connector:
    need_tool_writer(actor)
    connector = Connector(organisation=actor.organisation, name=data.name)
    return _save(actor, connector, _listed_with(connector, data), "created")


def connector_update(actor: Actor, connector_id: str, patch: ConnectorPatch) -> Connector:
    need_tool_writer(actor)
    connector, given = Connector.find(actor, connector_id), patch.model_fields_set
    if connector.sealed_headers and "url" in given and "headers" not in given:
        need_same_origin("headers", connector.url, patch.url)
    return _save(actor, connector, _listed_with(connector, patch), "updated")


def connector_refresh(actor: Actor, connector_id: str, data: RefreshIn) -> Connector:
    need_tool_writer(actor)
    connector = Connector.find(actor, connector_id)
    return _save(actor, connector, _listed(connector, data.tool_variables), "refreshed")


@transaction.atomic
def connector_delete(actor: Actor, connector_id: str) -> None:
    need_tool_writer(actor)
    connector = Connector.find(actor, connector_id, lock=True)
    need_unused(actor, connector.name, agents_using(actor, "tools", connector.tool_names))
    audit(actor, "connectors.deleted", connector.id)
    connector.delete()


def _listed_with(connector: Connector, data: ConnectorPatch) -> list[Json]:
    """Gives the connector what was sent, unsaved, and tries it."""
    given = data.given()
    for name in given.keys() & {"url", "variables"}:
        setattr(connector, name, given[name])
    if "headers" in given:
        connector.sealed_headers = seal(data.headers) if data.headers else None
    if names_in(connector.url):
        raise Invalid("url", _("A connector takes variables only in its headers."))
    need_declared(connector.variables, connector.headers)
    try:
        return _listed(connector, data.tool_variables)
    except UpstreamFailed as error:
        raise Invalid("url", error.detail) from None


def _listed(connector: Connector, values: Json) -> list[Json]:
    """A header whose variable has no value is left out: many servers list their tools to anyone."""
    from runtime.tools.mcp import list_tools

    filled = {n: fill_header(v, values) for n, v in connector.headers.items() if names_in(v) <= values.keys()}
    try:
        return background.run(list_tools(connector.url, filled))
    except OutboundError as error:
        raise UpstreamFailed(redact_text(error.reason, map(as_text, values.values()))) from None


@transaction.atomic
def _save(actor: Actor, connector: Connector, listed: list[Json], act: str) -> Connector:
    if not connector._state.adding:
        stored = Connector.find(actor, connector.id, lock=True)
        if stored.refreshed_at != connector.refreshed_at:
            raise Conflict(_("%(name)s was changed meanwhile. Try again.") % {"name": connector.name})
    connector.refreshed_at = timezone.now()
    with unique_name(connector):
        connector.save()
        _tools_save(actor, connector, listed)
    audit(actor, f"connectors.{act}", connector.id)
    return connector


def _tools_save(actor: Actor, connector: Connector, listed: list[Json]) -> None:
    """A tool keeps its id and name. One that is gone stays while an agent names it, lest the agent stop."""
    held = {tool.remote_name: tool for tool in connector.tools.all()}
    taken = set(Tool.objects.filter(organisation=actor.organisation).values_list("name", flat=True))
    names = [each["name"] for each in listed]
    tools = [held.pop(name) if name in held else _new_tool(actor, connector, name, taken) for name in names]
    for tool, each in zip(tools, listed, strict=True):
        tool.description, tool.parameters = each["description"], each["parameters"]
        tool.variables, tool.withdrawn = connector.variables, False
    Tool.objects.bulk_create(tools, update_conflicts=True, unique_fields=["id"], update_fields=_LISTED)
    gone = Tool.objects.filter(pk__in=[tool.id for tool in held.values()])
    gone.exclude(name__in=names_in_use(actor, "tools")).delete()
    gone.update(withdrawn=True, variables=connector.variables)


def _new_tool(actor: Actor, connector: Connector, remote_name: str, taken: set[str]) -> Tool:
    """MCP allows dots and longer names than models do, so two names may meet; a digest keeps them apart."""
    name = f"{connector.name}__{re.sub(r'[^A-Za-z0-9_-]', '_', remote_name)}"
    if len(name) > MAX_NAME or name in taken:
        digest = sha256(remote_name.encode()).hexdigest()[:8]
        name = f"{name[: MAX_NAME - len(digest) - 1]}_{digest}"
    actor.need_allowed("tools", name)
    taken.add(name)
    return Tool(organisation=actor.organisation, name=name, connector=connector, remote_name=remote_name)
