"""Past the retention a finished run keeps its status, score, cost and times, and nothing else."""

from datetime import datetime
from typing import Any

from django.dispatch import receiver
from django.utils import timezone

from evaluations.runs.models import Run, RunPlan
from runtime.retention import sweep, threads_delete
from runtime.turns.models import Thread
from tenants.signals import ticked


@receiver(ticked)
def _expire(**_: Any) -> None:
    sweep(_run_expire)


def _run_expire(organisation_id: str, cutoff: datetime) -> int:
    due = Run.objects.filter(organisation_id=organisation_id, finished_at__lt=cutoff, expired_at=None)
    run = due.select_for_update(skip_locked=True, no_key=True).first()
    if run is None:
        return 0
    if not threads_delete(Thread.objects.filter(run_id=run.id)):
        run.results.all().delete()
        RunPlan.objects.filter(run=run).delete()
        run.change(expired_at=timezone.now())
    return 1
