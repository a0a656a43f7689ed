from datetime import timedelta
from typing import Any

from django.dispatch import receiver
from django.utils import timezone

from tenants.api.models import Replay
from tenants.organisations.models import Organisation
from tenants.signals import subject_erased, ticked

KEPT = timedelta(days=1)


@receiver(ticked)
def _forget_old_answers(**_: Any) -> None:
    Replay.objects.filter(created_at__lt=timezone.now() - KEPT).delete()


@receiver(subject_erased)
def _forget_answers_naming(organisation: Organisation, subject_id: str, **_: Any) -> None:
    Replay.objects.filter(organisation_id=organisation.id, subject_id=subject_id).delete()
