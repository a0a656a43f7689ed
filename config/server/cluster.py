import os
from multiprocessing import Event
from typing import Any
from uuid import uuid4

from django.conf import settings
from django_q.cluster import Sentinel

from tenants.work import WORKER_APPLICATION

IDLE = -1


def run() -> None:
    cluster_id = uuid4()
    settings.CLUSTER_ID = os.environ["CORE_CLUSTER_ID"] = cluster_id.hex
    os.environ["PGAPPNAME"] = WORKER_APPLICATION
    Cluster(Event(), Event(), cluster_id)


class Cluster(Sentinel):
    """django-q2's sentinel, run directly: the supervisor does the job of its usual parent process."""

    def reincarnate(self, process: Any) -> None:
        # A process that dies while it waits on a queue takes the queue's lock along, and the rest then wait
        # for ever. Only a worker that was busy, or left to free its memory, can safely be replaced alone.
        if process not in self.pool or process.timer.value == IDLE:
            os._exit(1)
        super().reincarnate(process)
