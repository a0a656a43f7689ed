from typing import Any

from django.dispatch import receiver

from tenants import work
from tenants.events.delivery import deliver, due
from tenants.signals import ticked


@receiver(ticked)
def _send_what_is_due(**_: Any) -> None:
    if work.unheld(due()).exists() and not work.busy_here(due()):
        work.enqueue(deliver)
