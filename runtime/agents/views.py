from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from runtime.agents.forms import AgentForm, ExternalForm, HostedForm
from runtime.agents.models import Agent
from runtime.agents.pins import pins_of
from runtime.agents.schemas import AgentIn, AgentPatch
from runtime.agents.trying import TryForm, turn_shown
from runtime.blocks.views import BlockPages, Choice
from runtime.catalogue.models import ChatModel
from runtime.external.recipes import RECIPES
from runtime.external.services import credentials_described
from runtime.memory.models import MemoryStore
from runtime.tools.models import Tool
from runtime.turns.schemas import TurnIn
from runtime.turns.services import turn_make
from runtime.versions.models import Version
from tenants.actors import Actor
from tenants.console.access import console
from tenants.console.paging import query_of
from tenants.schemas import Json


def _form_for(request: HttpRequest, content: Json) -> tuple[type[AgentForm], Json]:
    """`?kind=` is `hosted` or a recipe. Without it an agent stays what it is, and a new one is external."""
    kind = request.GET.get("kind") or ("hosted" if content.get("model") else "")
    initial: Json = {"recipes": RECIPES, "kind": kind}
    if kind == "hosted":
        return HostedForm, initial
    if content.get("endpoint"):
        return ExternalForm, initial
    kind = kind if kind in RECIPES else "openai"
    recipe = RECIPES[kind]
    return ExternalForm, initial | {
        "kind": kind,
        "endpoint": recipe.endpoint,
        "example_url": recipe.example_url,
    }


def _details(actor: Actor, agent: Agent, version: Version) -> Json:
    content = version.content
    pins = pins_of(content)
    return {
        "form": TryForm(agent=agent, version=version),
        "prompt": next((pin for pin in pins if pin.field == "prompt"), None),
        "skills": [pin for pin in pins if pin.field != "prompt"],
        **credentials_described(content["credentials"]),
        "model_id": _ids(actor, agent, ChatModel, [content["model"]]).get(content["model"]),
        "tools": list(_ids(actor, agent, Tool, content["tools"]).items()),
        "store": MemoryStore.visible_to(actor).filter(pk=content["memory_store"]).first(),
    }


def _ids(actor: Actor, agent: Agent, kind: Any, names: list[str]) -> dict[str, str | None]:
    """What each name links to. A linked copy's names mean things in the organisation above."""
    found = kind.visible_to(actor).filter(name__in=[] if agent.source_id else names)
    return dict.fromkeys(names) | dict(found.values_list("name", "id"))


pages = BlockPages(Agent, _("Agents"), AgentIn, AgentPatch, _form_for, _details, "agents/version.html")


@require_POST
@console
def agent_try(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    agent = pages.find(actor, id)
    version = agent.version_find(actor, query_of(request, Choice).version)
    form = TryForm.of(request, agent=agent, version=version)
    made = form.submit(lambda data: turn_make(actor, TurnIn.parse(data)))
    return form.page(request, "agents/turn.html", turn_shown(form.result) if made else {})
