import os
from multiprocessing import Event
from typing import Any
from uuid import UUID

from django_q.cluster import Sentinel

IDLE = -1


class Cluster(Sentinel):
    """django-q2's sentinel, run directly: the supervisor does the job of its usual parent process."""

    def __init__(self, cluster_id: UUID) -> None:
        super().__init__(Event(), Event(), cluster_id, start=False)

    def reincarnate(self, process: Any) -> None:
        # A process that dies while it waits on a queue takes the queue's lock along, and the rest then wait
        # for ever. Only a worker that was busy, or left to free its memory, can safely be replaced alone.
        if process not in self.pool or process.timer.value == IDLE:
            os._exit(1)
        super().reincarnate(process)
