"""What the runtime removes when a person is erased."""

from collections.abc import Collection
from typing import Any

from django.db.models import Q
from django.dispatch import receiver

from runtime.memory.models import Memory
from runtime.retention import spans_join, threads_delete
from runtime.traffic.intake import intake_lock
from runtime.traffic.uploads import uploads_forget
from runtime.turns.models import Opening, SpanSet, Thread
from runtime.turns.records import OWN_TRACE_PREFIX
from tenants.locks import lock
from tenants.organisations.models import Organisation
from tenants.signals import subject_erased


@receiver(subject_erased)
def _subject_forget(organisation: Organisation, subject_id: str, **_: Any) -> None:
    intake_lock(organisation.id)
    theirs = {"organisation": organisation, "subject_id": subject_id}
    # Before the threads: this waits for a first turn that is being saved, whose thread is then found.
    Opening.objects.filter(**theirs).delete()
    spans = SpanSet.objects.filter(organisation=organisation)
    spans_join(spans)
    while threads_delete(Thread.objects.filter(**theirs)):
        pass
    # Spans of a step that is not saved yet do not say whom the step is for.
    spans.filter(Q(subject_id=subject_id) | Q(response=None, trace_id__startswith=OWN_TRACE_PREFIX)).delete()
    Memory.objects.filter(**theirs).delete()
    uploads_forget(organisation, subject_id)


def known_as(organisation: Organisation, subject_id: str) -> list[str]:
    """Before erasing: the person's id, and those of their threads, which may have named them only later."""
    threads = Thread.objects.filter(organisation=organisation, subject_id=subject_id)
    return [subject_id, *threads.values_list("id", flat=True)]


def subjects_remaining(organisation_id: str, ids: Collection[str]) -> set[str]:
    """Inside a transaction that writes about people: those who were not erased, nor can be until it ends.

    A thread that names nobody stands for its person, under its own id.
    """
    lock("erasure", organisation_id)
    return {
        found
        for model, column in ((Thread, "subject_id"), (Thread, "id"), (Memory, "subject_id"))
        for found in model.objects.filter(organisation_id=organisation_id, **{f"{column}__in": ids})
        .values_list(column, flat=True)
        .distinct()
    }
