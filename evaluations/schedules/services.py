from dataclasses import replace
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils.timezone import now
from django.utils.translation import gettext as _

from evaluations.runs.services import need_starter
from evaluations.runs.starting import runner_for
from evaluations.schedules.models import Schedule
from evaluations.schedules.schemas import ScheduleIn, SchedulePatch
from evaluations.suites.models import Suite
from tenants.actors import Actor
from tenants.audit.services import audit
from tenants.clock import next_moment
from tenants.errors import Conflict
from tenants.operators.roles import Role


def schedule_list(actor: Actor) -> QuerySet[Schedule]:
    actor.need("schedules")
    return Schedule.visible_to(actor)


def schedule_read(actor: Actor, schedule_id: str, *, lock: bool = False) -> Schedule:
    actor.need("schedules")
    return Schedule.find(actor, schedule_id, lock=lock)


@transaction.atomic
def schedule_create(actor: Actor, data: ScheduleIn) -> Schedule:
    suite = Suite.find(actor, data.evaluation_id, field="evaluation_id")
    actor.need("schedules")
    need_starter(actor, suite)
    if suite.version is None:
        raise Conflict(_("Publish the evaluation before you schedule it."))
    runner_for(replace(actor, subject=None), suite)
    schedule = Schedule.objects.create(
        organisation=actor.organisation,
        suite=suite,
        cron=data.cron,
        timezone=data.timezone,
        next_run_at=_next(data.cron, data.timezone, data.enabled),
        key_id=actor.key_id,
        created_by=actor.label,
    )
    audit(actor, "schedules.created", schedule.id)
    return schedule


@transaction.atomic
def schedule_update(actor: Actor, schedule_id: str, patch: SchedulePatch) -> Schedule:
    schedule = schedule_read(actor, schedule_id, lock=True)
    need_starter(actor, schedule.suite)
    was = {name: getattr(schedule, name) for name in SchedulePatch.model_fields}
    clock = was | patch.given()
    # Saving the same clock again must not drop a moment that is due.
    if clock != was:
        schedule.change(cron=clock["cron"], timezone=clock["timezone"], next_run_at=_next(**clock))
    audit(actor, "schedules.updated", schedule.id, fields=sorted(patch.given()))
    return schedule


@transaction.atomic
def schedule_delete(actor: Actor, schedule_id: str) -> None:
    schedule = schedule_read(actor, schedule_id, lock=True)
    actor.need(role=Role.EDITOR, on=schedule.suite)
    audit(actor, "schedules.deleted", schedule.id)
    schedule.delete()


def _next(cron: str, timezone: str, enabled: bool) -> datetime | None:
    return next_moment(cron, timezone, now()) if enabled else None
