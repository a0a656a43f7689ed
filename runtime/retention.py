"""Deleting what is past an organisation's retention, a bounded batch at a time."""

import time
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.dispatch import receiver
from django.utils import timezone

from runtime.traffic.intake import SPANS_WAIT, intake_lock
from runtime.traffic.models import UNFINISHED, Upload
from runtime.turns.models import Opening, Response, SpanSet, Thread, Trace
from runtime.turns.records import OWN_TRACE_PREFIX
from tenants.ids import first_id
from tenants.organisations.models import Organisation
from tenants.signals import ticked

BATCH = 200
SECONDS_A_TICK = 1
LONGEST_TURN = timedelta(days=1)

Expire = Callable[[str, datetime], int]


def sweep(expire: Expire) -> None:
    """Let `expire(organisation_id, cutoff)` delete batches until it finds none or the tick's time is up."""
    deadline, now = time.monotonic() + SECONDS_A_TICK, timezone.now()
    # In any order, so that one organisation's backlog cannot keep the others waiting.
    terms = (
        Organisation.objects.exclude(retention_days=None).order_by("?").values_list("id", "retention_days")
    )
    for organisation_id, days in terms:
        while time.monotonic() < deadline:
            with transaction.atomic():
                if not expire(organisation_id, now - timedelta(days=days or 0)):
                    break


def threads_delete(threads: QuerySet[Thread]) -> int:
    """Inside a transaction: one batch and all that hangs on it. The lock keeps new turns out."""
    return _delete(threads.select_for_update())


def spans_join(spans: QuerySet[SpanSet]) -> None:
    """Give spans that came before their step was saved to that step."""
    step = Response.objects.filter(organisation=OuterRef("organisation"), trace_id=OuterRef("trace_id"))
    waiting = spans.filter(response=None, trace_id__startswith=OWN_TRACE_PREFIX)
    waiting.filter(Exists(step)).update(response=Subquery(step.values("id")[:1]))


@receiver(ticked)
def _expire(**_: Any) -> None:
    spans_join(SpanSet.objects.all())
    _delete(SpanSet.objects.filter(response=None, updated_at__lt=timezone.now() - SPANS_WAIT), 25 * BATCH)
    _delete(Opening.objects.filter(created_at__lt=timezone.now() - LONGEST_TURN))  # Left by a crash.
    sweep(_conversations_expire)


def _conversations_expire(organisation_id: str, cutoff: datetime) -> int:
    """A conversation goes when its last turn is too old. Of one that goes on, the old traces go."""
    ours = {"organisation_id": organisation_id}
    idle = Thread.objects.filter(**ours, updated_at__lt=cutoff)
    if idle.exists():
        intake_lock(organisation_id)
        return threads_delete(idle.order_by("updated_at"))
    old = Response.objects.filter(**ours, id__lt=first_id(Response.prefix, cutoff))
    return (
        _delete(Trace.objects.filter(response__in=old))
        + _delete(SpanSet.objects.filter(response__in=old))
        + _delete(Upload.objects.filter(**ours, created_at__lt=cutoff).exclude(status__in=UNFINISHED))
    )


def _delete(rows: QuerySet[Any], limit: int = BATCH) -> int:
    if ids := list(rows.values_list("pk", flat=True)[:limit]):
        rows.model._default_manager.filter(pk__in=ids).only("pk").delete()
    return len(ids)
