"""A stored conversation as a draft scenario, with the personal data replaced."""

from django.db import transaction
from django.utils.translation import gettext as _

from evaluations.suites.measuring import suites_measuring
from evaluations.suites.models import NEEDS, Suite
from evaluations.suites.scenarios import Scenario
from evaluations.suites.services import scenario_add
from improvements.analyses.gate import excerpts
from improvements.analyses.window import pseudonymiser_for
from improvements.scenarios.replaying import scenario_of
from improvements.settings.services import settings_of
from runtime.agents.models import Agent
from runtime.turns.models import Thread
from runtime.versions.services import versioned_create
from tenants.actors import Actor
from tenants.errors import Conflict
from tenants.operators.roles import Role
from tenants.schemas import Json


def suites_for(actor: Actor, thread: Thread) -> list[Suite]:
    """Those that the actor may edit, and that measure the conversation's agent."""
    suites = suites_measuring(actor, [thread.agent_id], drafts=True).order_by("name")
    return [suite for suite in suites if actor.holds(Role.EDITOR, suite)]


@transaction.atomic
def scenario_from(actor: Actor, thread_id: str, suite_id: str | None) -> tuple[Suite, Json]:
    """Adds it to the actor's draft of that suite, or of a new suite for the agent."""
    actor.need("traces", *NEEDS)
    thread = Thread.find(actor, thread_id)
    suite = Suite.find(actor, suite_id) if suite_id else _new_suite(actor, thread.agent)
    excerpt = excerpts([thread.id]).get(thread.id)
    if excerpt is None or not any(m["role"] == "user" and m.get("content") for m in excerpt.messages):
        raise Conflict(_("No message of the user was kept in this conversation."))
    pseudonymiser = pseudonymiser_for(settings_of(actor.organisation), thread.agent)
    scenario = scenario_of(excerpt, pseudonymiser, _mockable(actor, suite, thread.agent))
    return suite, scenario_add(actor, suite, Scenario.parse(scenario))


def _new_suite(actor: Actor, agent: Agent) -> Suite:
    name = _("Conversations with %(agent)s") % {"agent": agent.name[:150]}
    suite: Suite = versioned_create(actor, Suite, {"name": name, "agents": [agent.id]}).parent
    return suite


def _mockable(actor: Actor, suite: Suite, agent: Agent) -> list[str]:
    """An external agent runs its own tools, so one mock would stop every run of the suite."""
    measured = Agent.listed(actor).filter(pk__in=suite.content["agents"])
    return agent.content["tools"] if all(each.content["model"] for each in measured) else []
