from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from runtime.agents.users import agents_shown
from runtime.tools import connectors, services
from runtime.tools.forms import ConnectorForm, ToolForm
from runtime.tools.models import Connector, Tool
from runtime.tools.schemas import ConnectorIn, ConnectorPatch, RefreshIn, ToolIn, ToolPatch
from tenants.actors import Actor
from tenants.console.access import console
from tenants.console.links import org_redirect, org_url
from tenants.console.paging import paged
from tenants.errors import UpstreamFailed
from tenants.schemas import Json


@console
def tool_list(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.need("tools")
    query = request.GET.get("q", "").strip()
    tools = Tool.visible_to(actor).filter(Q(name__icontains=query) | Q(description__icontains=query))
    page = paged(request, tools.select_related("connector").defer("parameters"))
    context = {"page": page, "q": query, "connectors": Connector.listed(actor).order_by("name")}
    return render(request, "tools/list.html", context)


@console
def tool_new(request: HttpRequest, actor: Actor) -> HttpResponse:
    services.need_tool_writer(actor)
    form = ToolForm.of(request)
    if form.submit(lambda data: services.tool_create(actor, ToolIn.parse(data))):
        messages.success(request, _("Saved. Edit an agent to give it this tool."))
        return org_redirect(actor, "tool", form.result.id)
    return form.page(request, "components/form_page.html", _new(actor, _("New tool"), _("Add the tool")))


@console
def tool_detail(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    actor.need("tools")
    tool = Tool.find(actor, id)
    form = ToolForm.of(request, vars(tool), row=tool)
    if form.submit(lambda data: services.tool_update(actor, id, ToolPatch.parse(data))):
        messages.success(request, _("Saved."))
        return org_redirect(actor, "tool", id)
    return form.page(
        request, "tools/tool.html", {"tool": tool, "users": agents_shown(actor, "tools", [tool.name])}
    )


@require_POST
@console
def tool_delete(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    services.tool_delete(actor, id)
    messages.success(request, _("The tool is deleted."))
    return org_redirect(actor, "tools")


@console
def connector_new(request: HttpRequest, actor: Actor) -> HttpResponse:
    services.need_tool_writer(actor)
    form = ConnectorForm.of(request)
    if form.submit(lambda data: connectors.connector_create(actor, ConnectorIn.parse(data))):
        return _listed(request, actor, form.result)
    return form.page(
        request, "components/form_page.html", _new(actor, _("Connect an MCP server"), _("Connect"))
    )


@console
def connector_detail(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    actor.need("tools")
    connector = Connector.find(actor, id)
    form = ConnectorForm.of(request, vars(connector), row=connector)
    if form.submit(lambda data: connectors.connector_update(actor, id, ConnectorPatch.parse(data))):
        return _listed(request, actor, form.result)
    tools = connector.tools.defer("parameters").order_by("name")
    users = agents_shown(actor, "tools", [tool.name for tool in tools])
    return form.page(
        request, "tools/connector.html", {"connector": connector, "tools": tools, "users": users}
    )


@require_POST
@console
def connector_refresh(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    try:
        return _listed(request, actor, connectors.connector_refresh(actor, id, RefreshIn()))
    except UpstreamFailed as refusal:
        messages.error(request, refusal.detail)
        return org_redirect(actor, "connector", id)


@require_POST
@console
def connector_delete(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    connectors.connector_delete(actor, id)
    messages.success(request, _("The connector and its tools are deleted."))
    return org_redirect(actor, "tools")


def _new(actor: Actor, title: str, submit: str) -> Json:
    return {"title": title, "submit": submit, "back": org_url(actor, "tools"), "back_label": _("Tools")}


def _listed(request: HttpRequest, actor: Actor, connector: Connector) -> HttpResponse:
    count = connector.tools.filter(withdrawn=False).count()
    messages.success(
        request, ngettext("The server lists %d tool.", "The server lists %d tools.", count) % count
    )
    return org_redirect(actor, "connector", connector.id)
