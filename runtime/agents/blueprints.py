"""From a stored agent version to everything that a turn needs."""

from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from runtime.agents.models import Agent
from runtime.agents.pins import pins_of
from runtime.catalogue.connections import Route, route_for
from runtime.external.schemas import Endpoint
from runtime.external.services import credentials_read
from runtime.patterns import ForbiddenPattern
from runtime.skills.documents import SkillDocument, skill_read
from runtime.tools.calling import ToolSpec
from runtime.tools.models import Tool
from tenants.actors import Actor
from tenants.errors import Conflict, Invalid
from tenants.organisations.models import Organisation
from tenants.schemas import Json


def definition_of(content: Json) -> Json:
    """An agent's content, with its pinned prompt and skills written out under `texts`, by id.

    A run stores this, so nothing that changes later alters what it measures.
    """
    texts = {}
    for pin in pins_of(content):
        if pin.version is None:
            raise Conflict(pin.loss)
        texts[pin.row.id] = pin.version.content
    return content | {"texts": texts}


def need_runnable(agent: Agent, content: Json, field: str) -> None:
    if not content["model"] and not content["endpoint"]:
        raise Invalid(
            field, _("The agent %(name)s has neither a model nor an endpoint yet.") % {"name": agent.name}
        )


@dataclass
class Blueprint:
    """One agent version as one actor may use it: tools and skills outside their reach are left out."""

    version: int | None
    live_checks: list[ForbiddenPattern]
    variables: Json | None = None
    endpoint: Endpoint | None = None
    credentials: Json = field(default_factory=dict, repr=False)
    route: Route = field(default_factory=list)
    template: str | None = None
    instructions: str | None = None
    tools: dict[str, ToolSpec] = field(default_factory=dict)
    tool_search: bool = False
    skills: dict[str, SkillDocument] = field(default_factory=dict)
    memory_store: str | None = None


def blueprint_load(actor: Actor, agent: Agent, version: int | None, definition: Json) -> Blueprint:
    actor.need_usable("agents", agent.name)
    checks = [ForbiddenPattern.model_validate(check) for check in definition["live_checks"]]
    if definition["endpoint"]:
        endpoint = Endpoint.model_validate(definition["endpoint"])
        return Blueprint(
            version, checks, endpoint.variables, endpoint, credentials_read(definition["credentials"])
        )
    home = agent.source.organisation if agent.source else actor.organisation
    prompt = definition["texts"][definition["prompt"]["id"]] if definition["prompt"] else {}
    skills = [skill_read(definition["texts"][pin["id"]]["skill_md"]) for pin in definition["skills"]]
    return Blueprint(
        version,
        checks,
        variables=prompt.get("variables"),
        route=route_for(actor, definition["model"], home),
        template=prompt.get("template"),
        instructions=definition["instructions"],
        tools=_tools(actor, home, definition["tools"]),
        tool_search=definition["tool_search"],
        skills={skill.name: skill for skill in skills if actor.may_use("skills", skill.name)},
        # The store belongs to the organisation above, and people's memory never crosses organisations.
        memory_store=None if agent.source else definition["memory_store"],
    )


def _tools(actor: Actor, home: Organisation, names: list[str]) -> dict[str, ToolSpec]:
    usable = [name for name in names if actor.may_use("tools", name)]
    found = {
        t.name: t for t in Tool.objects.filter(organisation=home, name__in=usable).select_related("connector")
    }
    if gone := [name for name in usable if name not in found]:
        raise Conflict(_("The agent's tool %(name)s does not exist any more.") % {"name": gone[0]})
    return {name: found[name].spec() for name in usable}
