"""Which results count in a comparison, and as what."""

from collections import defaultdict

from django.db.models import Case, F, Q, QuerySet, Value, When

from evaluations.runs.models import Run, StepResult
from tenants.columns import Id


def standing_results(runs: list[Run]) -> QuerySet[StepResult]:
    """Of a run and its retries, each play's first known result, so that a failure gets no second chance."""
    if len(runs) == 1:
        return runs[0].results.all()
    play = ("scenario_id", "step_id", "repeat")
    known_first = Case(When(~Q(state="errored"), then=F("id"))).asc(nulls_last=True)
    chosen = StepResult.objects.filter(run__in=runs).order_by(*play, known_first, "-id").distinct(*play)
    return StepResult.objects.filter(pk__in=chosen.values("id"))


def standing_state(runs: list[Run]) -> Case:
    """A result's state, where an overruling also holds for the very same answer in any of these runs.

    Otherwise a review of one run would show as a change in an agent that said exactly the same.
    """
    reviewed = [run for run in runs if run.reviewed_gain is not None]
    overruled = {_case(r): r.state for r in StepResult.objects.filter(run__in=reviewed, overruled=True)}
    steps, answers = {case[1] for case in overruled}, {case[2] for case in overruled}
    twins = defaultdict(list)
    for result in StepResult.objects.filter(run__in=runs, step_id__in=steps, output_text__in=answers):
        if _case(result) in overruled and not any("review" in check for check in result.checks):
            twins[overruled[_case(result)]].append(result.id)
    turned = (When(id__in=ids, then=Value(state)) for state, ids in twins.items())
    return Case(*turned, default="state", output_field=Id())


def _case(result: StepResult) -> tuple[str, str, str | None, tuple[str, ...]]:
    outcomes = tuple(check["outcome"] for check in result.checks)
    return result.scenario_id, result.step_id, result.output_text, outcomes
