"""From a proposal's change to the agent that it would make."""

from dataclasses import replace

from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from evaluations.suites.content import scenarios_prepare
from evaluations.suites.models import Suite
from improvements.drafting.scenarios import SCENARIOS
from improvements.proposals.applying import (
    change_applicable,
    change_read,
    need_target_unchanged,
    target_of,
)
from improvements.proposals.changes.base import Change, Revision, changes_nothing, skills_named
from improvements.proposals.changes.creations import NewSkill
from improvements.proposals.changes.revisions import (
    AgentChange,
    AgentTrim,
    PromptChange,
    SkillRetirement,
    SkillRewrite,
)
from improvements.proposals.models import Proposal
from improvements.trials.budget import NoTrial
from improvements.trials.planning import Candidate, trial_suites
from runtime.agents.blueprints import definition_of
from runtime.agents.models import Agent
from runtime.versions.models import Version, Versioned
from tenants.actors import Actor
from tenants.errors import Invalid, NotApplicable
from tenants.operators.roles import Role
from tenants.schemas import Json

PROVABLE = {
    each.kind for each in (AgentChange, AgentTrim, PromptChange, SkillRewrite, NewSkill, SkillRetirement)
}


def agents_changed(actor: Actor, proposal: Proposal) -> list[Agent]:
    """The hosted agents that would behave differently, with the one in whose traffic it was found first."""
    published = Agent.listed(actor).filter(version__isnull=False).order_by("id")
    if proposal.target_kind == "agent":
        agents = list(published.filter(pk=proposal.target_id))
    elif proposal.kind == NewSkill.kind:
        meant = proposal.same_finding().filter(target_kind="agent").values("target_id")
        agents = list(published.filter(Q(pk=proposal.agent_id) | Q(pk__in=meant)))
    else:
        agents = [agent for agent in published if proposal.target_id in _pinned(agent.content)]
    return sorted((a for a in agents if a.content["model"]), key=lambda a: a.id != proposal.agent_id)


def ground_for(actor: Actor, proposal: Proposal, agent_id: str | None) -> tuple[Agent, Suite]:
    """The agent and the suite to try the proposal on."""
    if proposal.kind not in PROVABLE:
        raise NotApplicable(_("Only a change to an agent, a prompt or a skill can be tried."))
    agents = agents_changed(actor, proposal)
    if not agents:
        raise NotApplicable(_("This changes no published agent that runs here, so there is nothing to try."))
    if agent_id and not (agents := [agent for agent in agents if agent.id == agent_id]):
        raise Invalid("agent_id", _("This is not a hosted agent that the proposal changes."))
    suites = trial_suites(actor, agents)
    for agent in agents:
        if suite := suites.get(agent.id):
            return agent, suite
    message = _("%(name)s has no published suite with required checks to try this on.")
    raise NoTrial("no_suite", message % {"name": agents[0].name})


def candidate_for(actor: Actor, proposal: Proposal, change: Json | None, agent: Agent) -> Candidate:
    """Applies the change and takes that back, so it meets what applying would, and no version is left."""
    change = change_applicable(actor, proposal, change)
    need_target_unchanged(proposal, change)
    parsed = change_read(proposal, change)
    bases: list[Versioned] = [*skills_named(actor, change.get("add_skills", []))]
    bases += [target] if (target := target_of(proposal)) else []
    writer = replace(actor, applying=True, role=max(actor.role, Role.EDITOR))
    with transaction.atomic():
        definition = _definition(agent, _written(writer, proposal, parsed))
        transaction.set_rollback(True)
    return Candidate(agent, change, definition, bases)


def reproducing_scenarios(actor: Actor, proposal: Proposal) -> list[Json]:
    """Those drafted for the same finding, unless somebody dismissed them."""
    drafted = proposal.same_finding().filter(part=SCENARIOS, has_placeholders=False).order_by("id").last()
    if drafted is None or drafted.status == "dismissed" or drafted.suggested is None:
        return []
    return scenarios_prepare(actor, [each | {"id": None} for each in drafted.suggested["scenarios"]], [])


def _written(writer: Actor, proposal: Proposal, change: Change) -> list[Version]:
    if isinstance(change, Revision):
        return [change.draft(writer, change.target.find(writer, proposal.target_id), proposal.id)]
    return [each for each in change.write(writer, proposal) if isinstance(each, Version)]


def _definition(agent: Agent, written: list[Version]) -> Json:
    if own := next((version for version in written if version.parent_id == agent.id), None):
        return definition_of(own.content)
    text, definition = written[0], definition_of(agent.content)
    if isinstance(text.parent, Agent):
        raise changes_nothing()
    new = [] if text.parent_id in _pinned(definition) else [{"id": text.parent_id, "version": text.number}]
    texts = definition["texts"] | {text.parent_id: text.content}
    return definition | {"skills": definition["skills"] + new, "texts": texts}


def _pinned(content: Json) -> set[str]:
    return {pin["id"] for pin in (content["prompt"], *content["skills"]) if pin}
