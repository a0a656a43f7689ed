"""Everything that a worker reads, once, before it plays a run or takes it over."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from evaluations.playing.grading import Judge
from evaluations.runs.models import Run, RunPlan, StepResult
from runtime.agents.blueprints import Blueprint, blueprint_load
from runtime.catalogue.calls import Caller
from runtime.catalogue.connections import route_for
from runtime.turns.engine import Stored, stored_turns
from runtime.turns.models import Thread
from tenants.actors import Actor, key_actor
from tenants.errors import Conflict, Refusal
from tenants.schemas import Json
from tenants.sealed import unseal
from tenants.subjects.rules import Subject
from tenants.usage.meter import Meter
from tenants.usage.models import Reservation

KEY_GONE = "The key that the run uses is deleted, disabled or expired, or may no longer make turns."

PlayKey = tuple[int, int]  # A scenario's place, and the repeat.


@dataclass
class Past:
    """What a run has saved of one play."""

    results: list[StepResult] = field(default_factory=list)
    real_calls: set[int] = field(default_factory=set)
    thread: Thread | None = None
    stored: Stored = field(default_factory=list)


@dataclass
class Stage:
    """`blueprint` is None for a regrade, which answers from `regraded` instead."""

    run: Run
    actor: Actor
    scenarios: list[Json]
    caller: Caller
    judge: Judge
    past: dict[PlayKey, Past]
    blueprint: Blueprint | None = None
    regraded: dict[tuple[str, int], Past] = field(default_factory=dict)


def runner_now(key_id: str) -> Actor | None:
    actor = key_actor(id=key_id)
    return actor if actor and actor.has("threads") else None


def stage_load(run: Run) -> Stage:
    """Raises a refusal when the run cannot be played at all."""
    # What an earlier worker reserved for calls that died with it.
    Reservation.objects.filter(scope_ids__contains=[run.id]).delete()
    actor = runner_now(run.run_as_key_id)
    if actor is None:
        raise Conflict(KEY_GONE)
    plan, caller = RunPlan.objects.get(run=run), Caller(Meter(actor, run.id))
    past = _past(run) if run.started_at else {}
    stage = Stage(run, actor, plan.scenarios, caller, _judge(actor, run, caller), past)
    if run.regrade_of:
        stage.regraded = _regraded(run.regrade_of)
    else:
        stage.blueprint = blueprint_load(
            _for_subject(actor, run), run.agent, run.agent_version, plan.definition
        )
    return stage


def _for_subject(actor: Actor, run: Run) -> Actor:
    if not run.sealed_attributes:
        return actor
    return replace(actor, subject=Subject(id=run.subject_id, attributes=unseal(run.sealed_attributes)))


def _judge(actor: Actor, run: Run, caller: Caller) -> Judge:
    """Judging is the organisation's measurement, so the rules for the person do not apply."""
    if not run.judge_model:
        return Judge(caller, [], "The evaluation has no judge model.")
    try:
        return Judge(caller, route_for(actor, run.judge_model))
    except Refusal as refusal:
        return Judge(caller, [], refusal.detail)


def _past(run: Run) -> dict[PlayKey, Past]:
    plays: dict[PlayKey, Past] = defaultdict(Past)
    for result in run.results.defer("output_text", "checks"):
        plays[result.place, result.repeat].results.append(result)
    for call in run.real_calls.all():
        plays[call.place, call.repeat].real_calls.add(call.position)
    threads = Thread.objects.in_bulk({play.results[0].thread_id for play in plays.values() if play.results})
    stored = stored_turns(threads.keys())
    for play in plays.values():
        if play.results and (thread := threads.get(play.results[0].thread_id)):
            kept = {result.response_id: result.exchange for result in play.results}
            play.thread = thread
            play.stored = [(turn, messages or kept.get(turn.id)) for turn, messages in stored[thread.id]]
    return plays


def _regraded(run_id: str) -> dict[tuple[str, int], Past]:
    source = Run.objects.filter(pk=run_id, expired_at=None).first()
    if source is None:
        raise Conflict("The run whose answers were to be graded has expired.")
    return {(play.results[0].scenario_id, repeat): play for (_, repeat), play in _past(source).items()}
