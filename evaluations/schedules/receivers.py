from typing import Any

from django.dispatch import receiver
from django.utils import timezone

from evaluations.schedules.firing import schedules_fire
from tenants.signals import ticked


@receiver(ticked)
def _fire_due_schedules(**_: Any) -> None:
    schedules_fire(timezone.now())
