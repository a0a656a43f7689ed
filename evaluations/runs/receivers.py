from typing import Any

from django.dispatch import receiver

from evaluations.playing.worker import claimable, runs_work, unfinished
from tenants.signals import ticked
from tenants.work import busy_here, enqueue, unheld


@receiver(ticked)
def _take_up_abandoned_runs(**_: Any) -> None:
    if unheld(claimable()).exists() and not busy_here(unfinished()):
        enqueue(runs_work)
