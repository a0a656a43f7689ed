"""Queueing and ending runs."""

from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from evaluations.runs.misspelling import need_spelt_right
from evaluations.runs.models import Run, RunPlan, steps_of
from evaluations.suites.models import NEEDS
from runtime.agents.blueprints import need_runnable
from runtime.agents.models import Agent
from tenants.actors import Actor
from tenants.audit.services import audit
from tenants.errors import Conflict, Invalid
from tenants.events.services import event_emit
from tenants.operators.roles import Role
from tenants.schemas import Json
from tenants.sealed import seal
from tenants.work import RELEASED, enqueue


def need_starter(actor: Actor, on: Any = None) -> None:
    actor.need(*NEEDS, "threads", role=Role.EDITOR, on=on)


def run_queue(
    actor: Actor, runner: Actor, agent: Agent, definition: Json, scenarios: list[Json], **fields: Any
) -> Run:
    """Inside a transaction: queue one run under `runner`'s key. The caller has checked `actor`'s access."""
    return plan_queue(actor, run_plan(actor, runner, agent, definition, scenarios, **fields))


def run_plan(
    actor: Actor,
    runner: Actor,
    agent: Agent,
    definition: Json,
    scenarios: list[Json],
    *,
    field: str = "agent_id",
    **fields: Any,
) -> RunPlan:
    _need_playable(runner, agent, definition, scenarios, field)
    own = {
        "created_by": actor.label,
        "subject_id": runner.subject_id,
        "sealed_attributes": runner.subject and seal(runner.subject.attributes),
    }
    run = Run(
        organisation=actor.organisation,
        agent=agent,
        run_as_key_id=runner.key_id,
        **own | fields,
    )
    run.total_steps = run.repeats * sum(len(steps_of(scenario)) for scenario in scenarios)
    return RunPlan(run=run, definition=definition, scenarios=scenarios)


def plan_queue(actor: Actor, plan: RunPlan) -> Run:
    from evaluations.playing.worker import runs_work

    run = plan.run
    run.save(force_insert=True)
    plan.save(force_insert=True)
    audit(actor, "evaluations.run.started", run.id, run_as_key_id=run.run_as_key_id)
    enqueue(runs_work)
    return run


def _need_playable(runner: Actor, agent: Agent, definition: Json, scenarios: list[Json], field: str) -> None:
    if not scenarios:
        raise Conflict(_("The evaluation has no scenarios."))
    if not runner.allows("agents", agent.name):
        raise Invalid(
            field,
            _("The policy of the key that the run would use does not allow the agent %(id)s.")
            % {"id": agent.id},
        )
    if not runner.may_use("agents", agent.name):
        raise Invalid(field, f"The rules do not let this person use the agent {agent.id}.")
    need_runnable(agent, definition, field)
    if definition["endpoint"] and any(scenario["tool_mocks"] for scenario in scenarios):
        raise Invalid(
            field,
            _("%(name)s runs its own tools, so it cannot play scenarios with tool_mocks.")
            % {"name": agent.name},
        )
    need_spelt_right(agent, definition["tools"], scenarios)


@transaction.atomic
def run_cancel(actor: Actor, run: Run) -> Run:
    """It ends at once. Its worker, which no longer holds it, only books the calls that were in flight."""
    actor.need(*NEEDS, role=Role.EDITOR, on=run.suite)
    run = Run.find(actor, run.id, lock=True)
    if run.is_finished:
        raise Conflict(_("The run has already ended as %(status)s.") % {"status": run.status})
    audit(actor, "evaluations.run.cancelled", run.id)
    run_finish(run, "cancelled", f"Cancelled by {actor.label}.")
    return run


def run_finish(run: Run, status: str, reason: str | None) -> None:
    """With the run's row locked. Every way that a run can end comes through here."""
    run.change(status=status, reason=reason, finished_at=timezone.now(), sealed_attributes=None, **RELEASED)
    run.real_calls.all().delete()
    run.results.filter(exchange__isnull=False).update(exchange=None)
    if not run.hidden:
        about = {"run_id": run.id, "evaluation_id": run.suite_id, "agent_id": run.agent_id}
        outcome: Json = {"purpose": run.purpose, "status": status, "score": run.score}
        event_emit(run.organisation_id, "evaluations.run.finished", **about, **outcome)
