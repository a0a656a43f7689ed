from typing import Any

from django.db.models.signals import post_save
from django.dispatch import receiver

from evaluations.runs.models import Run
from improvements.trials.services import trials_due, trials_settle
from tenants.signals import ticked
from tenants.work import enqueue


@receiver(post_save, sender=Run)
def _settle_when_a_run_ends(instance: Run, update_fields: frozenset[str] | None, **_: Any) -> None:
    if instance.purpose == "trial" and "finished_at" in (update_fields or ()):
        enqueue(trials_settle)


@receiver(ticked)
def _settle_what_was_missed(**_: Any) -> None:
    if trials_due().exists():
        enqueue(trials_settle)
