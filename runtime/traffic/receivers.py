from typing import Any

from django.dispatch import receiver

from runtime.traffic.uploads import unfinished, uploads_work
from tenants.signals import ticked
from tenants.work import busy_here, enqueue, unheld


@receiver(ticked)
def _take_up_abandoned_uploads(**_: Any) -> None:
    if unheld(unfinished()).exists() and not busy_here(unfinished()):
        enqueue(uploads_work)
