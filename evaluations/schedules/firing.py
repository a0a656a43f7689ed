"""Starting the runs that are due. The runs, the record and the next moment are one transaction."""

import logging
from datetime import datetime

from django.db import transaction
from django.db.models import Q

from evaluations.runs.models import UNFINISHED
from evaluations.runs.schemas import RunIn
from evaluations.runs.starting import runs_start
from evaluations.schedules.models import Firing, Schedule
from tenants.actors import Actor, key_actor
from tenants.clock import moments
from tenants.errors import Conflict, Refusal

logger = logging.getLogger(__name__)

FIRINGS_KEPT = 200


def schedules_fire(now: datetime) -> None:
    for schedule_id in Schedule.objects.filter(next_run_at__lte=now).values_list("id", flat=True):
        try:
            _fire(schedule_id, now)
        except Exception:
            # It stays due for the next tick, and must not hold up the others.
            logger.exception("Schedule %s could not fire", schedule_id)


@transaction.atomic
def _fire(schedule_id: str, now: datetime) -> None:
    due = Schedule.objects.filter(pk=schedule_id, next_run_at__lte=now)
    schedule = due.select_for_update(skip_locked=True, no_key=True).first()
    if schedule is None or schedule.next_run_at is None:
        return
    latest, missed = schedule.next_run_at, 0
    later = moments(schedule.cron, schedule.timezone, latest)
    while (following := next(later)) <= now:
        latest, missed = following, missed + 1
    schedule.change(next_run_at=following)
    outcome, reason = _start(schedule, latest)
    Firing.objects.create(schedule=schedule, fired_for=latest, outcome=outcome, reason=reason, missed=missed)
    Firing.objects.filter(pk__in=schedule.firings.order_by("-id")[FIRINGS_KEPT:]).delete()


def _start(schedule: Schedule, moment: datetime) -> tuple[str, str | None]:
    going = schedule.suite.runs.filter(
        Q(purpose="regular") | Q(schedule_id=schedule.id), status__in=UNFINISHED
    )
    if run := going.first():
        return "skipped", f"The run {run.id} was still going."
    origin = {"schedule_id": schedule.id, "fired_for": moment, "created_by": schedule.created_by}
    try:
        runs_start(_starter(schedule), schedule.suite, RunIn(), **origin)
    except Refusal as refusal:
        return "refused", refusal.detail
    return "started", None


def _starter(schedule: Schedule) -> Actor:
    """The organisation starts it under the suite's key; without one, the key that made the schedule does."""
    actor = Actor(schedule.organisation)
    if not schedule.suite.run_as_key_id and schedule.key_id:
        maker = key_actor(id=schedule.key_id)
        if maker is None:
            raise Conflict("The key that made the schedule is deleted, disabled or expired.")
        actor = maker
    actor.need("schedules")
    return actor
