from typing import Any

from django.db.models import Q
from django.dispatch import receiver

from improvements.analyses.runner import unfinished
from improvements.proposals.models import Evidence
from runtime.erasure import known_as
from tenants.organisations.models import Organisation
from tenants.signals import subject_erasing


@receiver(subject_erasing)
def _drop_evidence(organisation: Organisation, subject_id: str, **_: Any) -> None:
    # An analysis writes evidence under this lock, so it waits, and then finds the person gone.
    list(unfinished().filter(organisation=organisation).select_for_update(no_key=True).values_list("id"))
    theirs = Q(subject_id=subject_id) | Q(thread_id__in=known_as(organisation, subject_id))
    Evidence.objects.filter(theirs, proposal__organisation=organisation).delete()
