"""Which hosted agents depend on a model, a tool, a prompt, a skill or a memory store."""

from collections.abc import Collection, Iterator

from django.utils.translation import gettext as _

from runtime.agents.models import Agent
from runtime.prompts.models import Prompt
from runtime.skills.models import Skill
from runtime.versions.models import Version
from tenants.actors import Actor
from tenants.errors import Conflict
from tenants.schemas import Json


def agents_using(actor: Actor, field: str, wanted: Collection[str]) -> list[Agent]:
    """Those whose latest published version names one of `wanted` in `field`, within the policy or not."""
    return [agent for agent in _hosted(actor) if not set(_named(agent, field)).isdisjoint(wanted)]


def agents_shown(actor: Actor, field: str, wanted: Collection[str]) -> list[Agent]:
    """`agents_using`, as far as the actor may see them."""
    users = agents_using(actor, field, wanted) if actor.has("agents") else []
    return [agent for agent in users if actor.allows("agents", agent.name)]


def agents_behind(actor: Actor, version: Version) -> list[Agent]:
    """Those that pin an earlier version of this prompt or skill, so that it does not reach them."""
    field = {Prompt: "prompt", Skill: "skills"}.get(type(version.parent))
    users = agents_shown(actor, field, [version.parent_id]) if field else []
    return [agent for agent in users if 0 < pinned(agent.content, version) < version.number]


def pinned(content: Json, version: Version) -> int:
    """The number at which an agent's content pins this version's prompt or skill, or 0."""
    pins = filter(None, [content["prompt"], *content["skills"]])
    return next((pin["version"] for pin in pins if pin["id"] == version.parent_id), 0)


def names_in_use(actor: Actor, field: str) -> set[str]:
    return {name for agent in _hosted(actor) for name in _named(agent, field)}


def need_unused(actor: Actor, name: str, agents: list[Agent]) -> None:
    if agents:
        names = [agent.name for agent in agents if actor.allows("agents", agent.name)]
        words = {"name": name, "names": ", ".join(names[:10]) or _("an agent")}
        raise Conflict(_("%(name)s is used by %(names)s. Change that agent first.") % words)


def _hosted(actor: Actor) -> list[Agent]:
    own = Agent.objects.filter(organisation=actor.organisation, deleted_at=None, source=None)
    published = own.exclude(current=None).select_related("current").order_by("name")
    return [agent for agent in published if agent.content.get("model")]


def _named(agent: Agent, field: str) -> Iterator[str]:
    value = agent.content[field]
    for item in filter(None, value if isinstance(value, list) else [value]):
        yield item["id"] if isinstance(item, dict) else item
