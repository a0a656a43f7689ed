"""What the runtime removes when a person is erased."""

from typing import Any

from django.db.models import Q
from django.dispatch import receiver

from runtime.memory.models import Memory
from runtime.retention import spans_join, threads_delete
from runtime.traffic.intake import intake_lock
from runtime.traffic.uploads import uploads_forget
from runtime.turns.models import SpanSet, Thread
from runtime.turns.records import OWN_TRACE_PREFIX
from tenants.organisations.models import Organisation
from tenants.signals import subject_erased


@receiver(subject_erased)
def _subject_forget(organisation: Organisation, subject_id: str, **_: Any) -> None:
    intake_lock(organisation.id)
    theirs = {"organisation": organisation, "subject_id": subject_id}
    spans = SpanSet.objects.filter(organisation=organisation)
    spans_join(spans)
    while threads_delete(Thread.objects.filter(**theirs)):
        pass
    # Spans of a step that is not saved yet do not say whom the step is for.
    spans.filter(Q(subject_id=subject_id) | Q(response=None, trace_id__startswith=OWN_TRACE_PREFIX)).delete()
    Memory.objects.filter(**theirs).delete()
    uploads_forget(organisation, subject_id)
