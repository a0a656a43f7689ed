"""Checking an agent's content, and pinning what it refers to."""

from django.utils.translation import gettext as _

from runtime.agents.schemas import AgentContent, Pin
from runtime.catalogue.connections import model_named
from runtime.external.services import SECRETS, credentials_write
from runtime.memory.models import MemoryStore
from runtime.prompts.models import Prompt
from runtime.skills.models import Skill
from runtime.tools.models import Tool
from runtime.versions.models import Versioned
from tenants.actors import Actor
from tenants.errors import Invalid
from tenants.schemas import Json

HOSTED_ONLY = ("model", "prompt", "skills", "memory_store", "tool_search")


def content_prepare(actor: Actor, content: Json, previous: Json) -> Json:
    """Stored content is `AgentContent`, with the endpoint's secrets replaced by an id in `credentials`."""
    agent = AgentContent.parse({name: value for name, value in content.items() if name != "credentials"})
    agent.tools = list(dict.fromkeys(agent.tools))
    if agent.endpoint and (field := next((name for name in HOSTED_ONLY if getattr(agent, name)), None)):
        raise Invalid(
            field,
            _("An agent with an endpoint runs elsewhere, so it cannot have %(field)s.") % {"field": field},
        )
    if agent.model:
        _hosted_check(actor, agent, previous if previous.get("model") else {})
    if agent.prompt:
        _pin(actor, Prompt, agent.prompt, [previous.get("prompt")], "prompt")
    for index, pin in enumerate(agent.skills):
        if pin.id in (other.id for other in agent.skills[:index]):
            raise Invalid(f"skills.{index}.id", _("This skill is named twice."))
        _pin(actor, Skill, pin, previous.get("skills", []), f"skills.{index}")
    if agent.memory_store and agent.memory_store != previous.get("memory_store"):
        MemoryStore.find(actor, agent.memory_store, field="memory_store")
    stored = agent.model_dump(mode="json", exclude={"endpoint": SECRETS})
    credentials = agent.endpoint and credentials_write(actor, agent.endpoint, content.get("credentials"))
    return stored | {"credentials": credentials}


def _hosted_check(actor: Actor, agent: AgentContent, previous: Json) -> None:
    """An agent that runs elsewhere only records its tools' names, so these checks are not for it."""
    if agent.model and agent.model != previous.get("model"):
        agent.model = model_named(actor.organisation, agent.model, "model")
        actor.need_allowed("models", agent.model)
    added = [name for name in agent.tools if name not in previous.get("tools", [])]
    known = set(
        Tool.objects.filter(organisation=actor.organisation, name__in=added).values_list("name", flat=True)
    )
    for name in added:
        actor.need_allowed("tools", name)
        if name not in known:
            raise Invalid("tools", _("There is no tool named %(name)s.") % {"name": name})


def _pin(actor: Actor, kind: type[Versioned], pin: Pin, pinned: list[Json | None], field: str) -> None:
    if pin.document() in pinned:
        return
    row = kind.find(actor, pin.id, field=f"{field}.id")
    pin.version = row.version_find(actor, pin.version, field=f"{field}.version").number
