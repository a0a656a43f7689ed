from typing import Any

from django.dispatch import receiver
from django.utils import timezone

from tenants.signals import ticked
from tenants.usage.models import Reservation


@receiver(ticked)
def _drop_expired_reservations(**_: Any) -> None:
    Reservation.objects.filter(expires_at__lt=timezone.now()).delete()
