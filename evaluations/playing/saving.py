"""Saving what many runs have made in one transaction, which keeps the database off the hot path."""

from dataclasses import dataclass

from django.db import transaction

from evaluations.playing.plays import Played
from evaluations.runs.models import RealCall, Run
from evaluations.runs.scoring import COUNTERS, conclusion, tally
from evaluations.runs.services import run_finish
from runtime.turns.records import turns_save
from tenants.actors import Actor
from tenants.audit.models import TURN_MADE
from tenants.audit.services import audit_entry
from tenants.bulk import copy_in, update_all
from tenants.schemas import Json
from tenants.usage.ledger import Booking, job_costs, usage_book


@dataclass
class Batch:
    """`saved` is how many steps the worker knew to be saved before these."""

    run_id: str
    actor: Actor | None
    saved: int
    played: list[Played]
    calls: list[RealCall]
    ended: bool
    failure: str | None


def usage_save(bookings: list[Booking], run_ids: list[str]) -> None:
    """Apart from the steps, since a call was made and paid for whether or not its step is kept."""
    usage_book(bookings)
    update_all(Run, [{"id": run_id, "cost_eur": cost} for run_id, cost in job_costs(run_ids).items()])


@transaction.atomic
def batches_save(holder: str, batches: list[Batch]) -> set[str]:
    """Saves the batches of the runs that are still the holder's. Returns those that it holds after."""
    held = Run.objects.filter(pk__in=[batch.run_id for batch in batches], lease_holder=holder)
    runs = {run.id: run for run in held.order_by("id").select_for_update(no_key=True)}
    ours = [(runs[batch.run_id], batch) for batch in batches if batch.run_id in runs]
    # A commit can succeed while its answer is lost. The run's own count says what it already has.
    fresh = [(run, batch, batch.played[run.completed_steps - batch.saved :]) for run, batch in ours]
    _rows_save([(batch.actor, step) for _, batch, played in fresh for step in played if batch.actor])
    RealCall.objects.bulk_create([call for _, batch in ours for call in batch.calls], ignore_conflicts=True)
    update_all(Run, [_counted(run, played) for run, _, played in fresh if played])
    # In one order of organisations, since each event takes its organisation's lock.
    for run, batch in sorted(ours, key=lambda pair: pair[0].organisation_id):
        if batch.ended:
            run_finish(run, *(("errored", batch.failure) if batch.failure else conclusion(run)))
    return {run.id for run, batch in ours if not batch.ended}


def _counted(run: Run, played: list[Played]) -> Json:
    tally(run, (step.result for step in played))
    return {"id": run.id, "idle_claims": 0, **{name: getattr(run, name) for name in COUNTERS}}


def _rows_save(steps: list[tuple[Actor, Played]]) -> None:
    turns = [(actor, turn) for actor, step in steps for turn in step.turns]
    turns_save(
        [step.thread for _, step in steps if step.thread],
        [turn.response for _, turn in turns],
        [turn.trace for actor, turn in turns if actor.organisation.tracing_enabled],
    )
    copy_in([step.result for _, step in steps])
    copy_in([audit_entry(actor, TURN_MADE, turn.response.id) for actor, turn in turns])
