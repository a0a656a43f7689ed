from typing import Any

from django.dispatch import receiver

from improvements.proposals.models import Evidence
from tenants.organisations.models import Organisation
from tenants.signals import subject_erased


@receiver(subject_erased)
def _drop_evidence(organisation: Organisation, subject_id: str, **_: Any) -> None:
    Evidence.objects.filter(proposal__organisation=organisation, subject_id=subject_id).delete()
