"""Starting runs of a suite: under which key, of which agents, at which versions."""

from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from evaluations.runs.models import Run, RunPlan
from evaluations.runs.schemas import RunIn
from evaluations.runs.services import need_starter, plan_queue, run_plan
from evaluations.suites.content import scenarios_prepare
from evaluations.suites.models import Suite
from runtime.agents.blueprints import definition_of
from runtime.agents.models import Agent
from runtime.external.schemas import Endpoint
from tenants.actors import Actor, key_actor
from tenants.errors import Conflict, Invalid
from tenants.schemas import Json
from tenants.subjects import rules


@transaction.atomic
def runs_start(actor: Actor, suite: Suite, data: RunIn, **fields: Any) -> list[Run]:
    """One run for each agent, or none at all. `fields` are further columns, such as a schedule's."""
    return [plan_queue(actor, plan) for plan in runs_plan(actor, suite, data, **fields)[1]]


def runs_plan(actor: Actor, suite: Suite, data: RunIn, **fields: Any) -> tuple[Actor, list[RunPlan]]:
    """The key that the runs would use, and what they would play. Nothing is written."""
    need_starter(actor, suite)
    number = data.evaluation_version
    version = suite.version_find(actor, number, field="evaluation_version") if number else suite.shown
    scenarios = version.content["scenarios"]
    if data.scenarios is not None:
        scenarios = scenarios_prepare(actor, [scenario.document() for scenario in data.scenarios], scenarios)
    runner, field = runner_for(actor, suite), "agent_id" if data.agent_id else "agents"
    fields |= suite_fields(suite, version.number, version.content) | {"repeats": data.repeats}
    # What an operator tries before it is written down is as good as a draft.
    unpublished = version.is_draft or (data.scenarios is not None and actor.user is not None)
    plans = []
    for agent in _agents(actor, version.content["agents"], data):
        pinned = agent.version_find(actor, data.agent_version or agent.shown.number, field="agent_version")
        hidden = unpublished or pinned.is_draft
        preview = hidden or data.scenarios is not None or data.endpoint_url is not None
        own = {
            "agent_version": pinned.number,
            "hidden": hidden,
            "purpose": "preview" if preview else "regular",
        }
        definition = definition_at(pinned.content, data.endpoint_url)
        plans.append(run_plan(actor, runner, agent, definition, scenarios, field=field, **fields | own))
    return runner, plans


def suite_fields(suite: Suite, number: int, content: Json) -> Json:
    pinned = {"suite_version": number, "judge_model": content["judge_model"]}
    return {"suite": suite, "concurrency": suite.concurrency, **pinned}


def runner_for(actor: Actor, suite: Suite | None) -> Actor:
    """The suite's key, else the caller's. A named key that is gone never falls back."""
    named = suite.run_as_key_id if suite else None
    if named in (None, actor.key_id):
        if actor.key is None:
            raise Conflict(_("The evaluation must first name a key to run as (run_as_key_id)."))
        if not actor.subject and _only_for_people(actor):
            raise Invalid(rules.FIELD, "The key's policy lets it work only for a person, and none is named.")
        return actor
    if actor.subject:
        raise Invalid(rules.FIELD, "This evaluation runs as another key, so it cannot work for a person.")
    runner = key_actor(id=str(named), organisation_id=actor.organisation.id)
    if runner is None:
        raise Invalid(
            "run_as_key_id", _("The key that the evaluation names is deleted, disabled or expired.")
        )
    if not runner.has("threads"):
        raise Invalid("run_as_key_id", _("The key that the evaluation names lacks the capability threads."))
    if _only_for_people(runner):
        raise Invalid("run_as_key_id", "The key that the evaluation names may only work for a person.")
    return runner


def _only_for_people(actor: Actor) -> bool:
    return any(policy.get("require_subject") for policy in actor.policies)


def definition_at(content: Json, url: str | None) -> Json:
    """The agent's definition, at a preview deployment's address if there is one."""
    definition = definition_of(content)
    if url is None:
        return definition
    if not content["endpoint"]:
        raise Invalid("endpoint_url", "Only an agent that runs elsewhere has an endpoint.")
    try:
        moved = Endpoint.parse(content["endpoint"] | {"url": url})
    except Invalid as error:
        raise Invalid("endpoint_url", error.errors[0][1]) from None
    trusted = Endpoint.parse(content["endpoint"]).trusts(url)
    return definition | {
        "endpoint": moved.document(),
        "credentials": content["credentials"] if trusted else None,
    }


def _agents(actor: Actor, linked: list[str], data: RunIn) -> list[Agent]:
    """The policy that counts is that of the run's key, so the caller's own is not asked here."""
    if data.agent_id and data.agent_id not in linked:
        raise Invalid("agent_id", "This agent is not linked to the evaluation.")
    wanted = [data.agent_id] if data.agent_id else linked
    data.need_one_agent(wanted)
    existing = Agent.objects.filter(organisation=actor.organisation, deleted_at=None).select_related(
        "current"
    )
    found = (existing.exclude(version=None) if actor.key else existing).in_bulk(wanted)
    if gone := [agent_id for agent_id in wanted if agent_id not in found]:
        raise Invalid(
            "agent_id" if data.agent_id else "agents",
            _("The agent %(name)s does not exist any more.") % {"name": gone[0]},
        )
    return [found[agent_id] for agent_id in wanted]
