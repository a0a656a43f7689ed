"""What the runtime removes when a person is erased."""

from collections.abc import Collection
from typing import Any

from django.db.models import Q
from django.dispatch import receiver

from runtime.memory.models import Memory
from runtime.retention import spans_join, threads_delete
from runtime.traffic.intake import intake_lock
from runtime.traffic.uploads import uploads_forget
from runtime.turns.models import SpanSet, Thread
from runtime.turns.records import OWN_TRACE_PREFIX
from tenants.locks import lock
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


def subjects_remaining(organisation_id: str, subject_ids: Collection[str]) -> set[str]:
    """Inside a transaction that writes about people: those who were not erased, nor can be until it ends."""
    lock("erasure", organisation_id)
    theirs = {"organisation_id": organisation_id, "subject_id__in": subject_ids}
    threads, records = (
        model.objects.filter(**theirs).values_list("subject_id") for model in (Thread, Memory)
    )
    return {subject_id for (subject_id,) in threads.union(records)}
