"""django-q2's ORM broker, woken by LISTEN/NOTIFY instead of polling.

A task leaves the table when it is taken and is never handed out again. Our own rows say what is left to do,
and the tick enqueues whatever was lost with a worker.
"""

import logging
import time
from typing import Any

import psycopg
from django import db
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils.module_loading import import_string
from django_q.brokers.orm import ORM
from django_q.models import OrmQ
from django_q.signing import BadSignature, SignedPackage

from config.server.supervisor import pulse

logger = logging.getLogger(__name__)

CHANNEL = "trialcore_tasks"
TICK = "tenants.work.tick"
TICK_SECONDS = 5
RECONNECT_SECONDS = 0.5

Task = dict[str, Any]


def perform(task: Task) -> None:
    """Runs in a worker. Left to django-q2, an exception's text would be logged and stored."""
    pulse()
    try:
        function = task["func"] if callable(task["func"]) else import_string(task["func"])
        function(*task["args"], **task["kwargs"])
    except Exception:
        logger.exception("A task failed.")


def _package(task: Task) -> str:
    return SignedPackage.dumps({"id": "", "name": "", "func": perform, "args": (task,), "kwargs": {}})


class Broker(ORM):
    _next_tick = 0.0
    _listening = False

    @staticmethod
    def get_connection(list_key: str | None = None) -> QuerySet[Any]:
        return OrmQ.objects.all()

    @staticmethod
    def get_cache() -> None:
        """No cache: the cluster would write statistics to it twice a second, and nothing reads them."""

    def enqueue(self, task: str) -> int:
        task_id = super().enqueue(task)
        with connection.cursor() as cursor:
            cursor.execute(f"NOTIFY {CHANNEL}")
        return task_id

    def dequeue(self) -> list[tuple[None, str]]:
        """At most one task, without an id, since there is nothing left to acknowledge."""
        try:
            task = self._tick() or self._take()
            if not task:
                self._wait()
        except (db.Error, psycopg.Error):
            self._disconnect()
            return []
        return [(None, _package(task))] if task else []

    def _tick(self) -> Task | None:
        if time.monotonic() < self._next_tick:
            return None
        self._next_tick = time.monotonic() + TICK_SECONDS
        return {"func": TICK, "args": (), "kwargs": {}}

    def _take(self) -> Task | None:
        self._listen()
        with transaction.atomic():
            row = OrmQ.objects.select_for_update(skip_locked=True).order_by("id").first()
            if not row:
                return None
            row.delete()
        try:
            return SignedPackage.loads(row.payload)
        except BadSignature:
            logger.error("Dropped a task that was signed with another CORE_SECRET_KEY.")
            return self._take()

    def _listen(self) -> None:
        if not self._listening:
            with connection.cursor() as cursor:
                cursor.execute(f"LISTEN {CHANNEL}")
            self._listening = True

    def _wait(self) -> None:
        list(connection.connection.notifies(timeout=max(0, self._next_tick - time.monotonic()), stop_after=1))

    def _disconnect(self) -> None:
        if self._listening:
            logger.warning("The workers lost the database, and keep trying to reach it.")
        self._listening = False
        connection.close()
        time.sleep(RECONNECT_SECONDS)
