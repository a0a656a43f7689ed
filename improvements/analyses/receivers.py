from datetime import timedelta
from typing import Any

from django.db.models import F
from django.db.models.functions import Now
from django.dispatch import receiver

from improvements.analyses.models import AnalysisTrace
from improvements.analyses.runner import analyses_work, unfinished
from improvements.analyses.services import analyses_fire
from runtime.erasure import known_as
from tenants.organisations.models import Organisation
from tenants.signals import subject_erasing, ticked
from tenants.work import busy_here, enqueue, unheld


@receiver(ticked)
def _start_what_is_due(**_: Any) -> None:
    if unheld(unfinished()).exists() and not busy_here(unfinished()):
        enqueue(analyses_work)
    analyses_fire()


@receiver(ticked)
def _expire_traces(**_: Any) -> None:
    kept = F("organisation__retention_days") * timedelta(days=1)
    AnalysisTrace.objects.filter(
        organisation__retention_days__isnull=False, created_at__lt=Now() - kept
    ).delete()


@receiver(subject_erasing)
def _drop_traces(organisation: Organisation, subject_id: str, **_: Any) -> None:
    theirs = known_as(organisation, subject_id)
    AnalysisTrace.objects.filter(organisation=organisation, subject_ids__overlap=theirs).delete()
