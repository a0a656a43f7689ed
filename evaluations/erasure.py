"""What runs lose when a person is erased. They keep their verdicts and figures."""

from typing import Any

from django.dispatch import receiver

from evaluations.runs.models import Run, StepResult
from evaluations.runs.services import run_finish
from tenants.organisations.models import Organisation
from tenants.schemas import Json
from tenants.signals import subject_erasing

ERASED = "The text was erased with the person."
CANCELLED = "The person that this run worked for was erased."


@receiver(subject_erasing)
def _runs_forget(organisation: Organisation, subject_id: str, **_: Any) -> None:
    theirs = Run.objects.filter(organisation=organisation, subject_id=subject_id)
    # Once a run has ended under this lock, its worker can save nothing more.
    for run in theirs.order_by("id").select_for_update(no_key=True):
        _results_blank(run)
        if not run.is_finished:
            run_finish(run, "cancelled", CANCELLED)
        elif run.reason and run.status != "cancelled":
            run.change(reason=ERASED)
    theirs.update(subject_id=None)


def _results_blank(run: Run) -> None:
    """A reason can quote the answer, so it goes too."""
    results = StepResult.objects.filter(run=run)
    results.update(thread_id=None, response_id=None, output_text=None, exchange=None)
    results.exclude(reason=None).update(reason=ERASED)
    graded = list(results.only("checks"))
    for result in graded:
        result.checks = [_check_blanked(check) for check in result.checks]
    StepResult.objects.bulk_update(graded, ["checks"], 200)


def _check_blanked(check: Json) -> Json:
    review = {"review": check["review"] | {"note": ""}} if check.get("review") else {}
    return check | {"reason": check["reason"] and ERASED} | review
