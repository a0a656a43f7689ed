"""Background work. django-q2 distributes it, and our rows are the truth.

A task is a loop that is safe to run twice: it claims rows under a lease and writes only while it
holds that lease. A task that is lost is enqueued again by the next tick.
"""

import logging
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any, TypeVar

from django.conf import settings
from django.db import DatabaseError, connection, models, transaction
from django.db.models.functions import Now

from tenants.columns import Id
from tenants.signals import ticked

logger = logging.getLogger(__name__)

WORKER_APPLICATION = "trialcore worker"
# PostgreSQL's own idle_in_transaction_session_timeout would miss a client that froze in the middle of a COPY.
_END_FROZEN = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = current_user AND application_name = %s
      AND xact_start IS NOT NULL AND wait_event_type = 'Client'
      AND state_change < now() - make_interval(secs => %s)
"""


class LeaseLost(Exception):
    """Another worker has taken the row over, so this one must stop writing."""


class Leased(models.Model):
    lease_holder = Id(null=True)
    lease_until = models.DateTimeField(null=True)

    class Meta:
        abstract = True

    def need_lease(self) -> None:
        """Inside a transaction: lock the row, and go on only if it is still ours."""
        ours = type(self)._default_manager.filter(pk=self.pk, lease_holder=self.lease_holder)
        if not ours.select_for_update(no_key=True).values_list("pk"):
            raise LeaseLost(self.pk)


Row = TypeVar("Row", bound=Leased)
RELEASED: dict[str, Any] = {"lease_holder": None, "lease_until": None}


def enqueue(task: Callable[[], None]) -> None:
    """Ask a worker to run the task once the present transaction commits."""
    from django_q.tasks import async_task

    async_task(f"{task.__module__}.{task.__name__}")


def tick() -> None:
    _end_frozen_transactions()
    for receiver, result in ticked.send_robust(None):
        if isinstance(result, Exception):
            logger.error("A tick failed in %s", receiver.__module__, exc_info=result)


def _end_frozen_transactions() -> None:
    """A worker that freezes inside a transaction keeps its locks, and then nobody can take its work over."""
    with connection.cursor() as cursor:
        cursor.execute(_END_FROZEN, [WORKER_APPLICATION, settings.LEASE_SECONDS / 2])


def new_holder() -> str:
    return f"{settings.CLUSTER_ID}/{secrets.token_hex(8)}"


def unheld(rows: models.QuerySet[Row]) -> models.QuerySet[Row]:
    return rows.filter(models.Q(lease_until__isnull=True) | models.Q(lease_until__lt=Now()))


def busy_here(rows: models.QuerySet[Row]) -> bool:
    """Whether a loop of this cluster is at work on such rows, and so will claim the next one too."""
    return rows.filter(lease_holder__startswith=f"{settings.CLUSTER_ID}/", lease_until__gte=Now()).exists()


@transaction.atomic
def claim(rows: models.QuerySet[Row], holder: str, limit: int = 1) -> list[Row]:
    """Lease the first rows that nobody holds, in the order of `rows`."""
    claimed = list(unheld(rows).select_for_update(of=["self"], skip_locked=True, no_key=True)[:limit])
    for row in claimed:
        row.lease_holder = holder
    renew(rows.model._default_manager.filter(pk__in=[row.pk for row in claimed]), lease_holder=holder)
    return claimed


def renew(rows: models.QuerySet[Row], **fields: Any) -> int:
    return rows.update(lease_until=Now() + timedelta(seconds=settings.LEASE_SECONDS), **fields)


def claimed_in_turn(rows: models.QuerySet[Row]) -> Iterator[Row]:
    """Yield unfinished rows one at a time, each with its lease kept alive while the caller works.

    The caller finishes a row, so that it leaves `rows`, and writes `RELEASED` with that.
    """
    holder = new_holder()
    while not busy_here(rows) and (claimed := claim(rows, holder)):
        with _heartbeat(rows.model._default_manager.filter(pk=claimed[0].pk, lease_holder=holder)):
            yield claimed[0]


@contextmanager
def _heartbeat(held: models.QuerySet[Row]) -> Iterator[None]:
    done = threading.Event()

    def beat() -> None:
        while not done.wait(settings.LEASE_SECONDS / 5):
            with suppress(DatabaseError):
                renew(held)
            connection.close()

    threading.Thread(target=beat, name="lease", daemon=True).start()
    try:
        yield
    finally:
        done.set()
