"""Two runs, step beside step."""

from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import Case, Count, F, Min, Q, QuerySet, When

from evaluations.checks import KINDS, JudgedCheck
from evaluations.runs.again import asked_alike
from evaluations.runs.models import Run, StepResult, steps_of
from evaluations.runs.states import PASSES
from tenants.schemas import Json

StepKey = tuple[str, str]
MEASURED = ("regressed", "improved", "same")


class Side(NamedTuple):
    """One step in one run, over its repeats. The last three are ids of results."""

    run: Run
    scenario: Json
    step: Json
    passed: int = 0
    known: int = 0
    first_pass: int | None = None
    first_failure: int | None = None
    first_result: int | None = None

    @property
    def number(self) -> int:
        return [step["id"] for step in steps_of(self.scenario)].index(self.step["id"]) + 1

    @property
    def rate(self) -> float | None:
        return self.passed / self.known if self.known else None

    @property
    def passes(self) -> bool:
        return 2 * self.passed > self.known

    @property
    def unknown(self) -> int:
        return self.run.repeats - self.known

    @property
    def is_judged(self) -> bool:
        return any(c["required"] and issubclass(KINDS[c["kind"]], JudgedCheck) for c in self.step["checks"])


@dataclass(slots=True)
class PairedStep:
    scenario_id: str
    step_id: str
    baseline: Side | None
    candidate: Side | None
    change: str = field(init=False)

    def __post_init__(self) -> None:
        self.change = self._change()

    def _change(self) -> str:
        before, after = self.baseline, self.candidate
        if before is None or after is None:
            return "removed" if before else "added"
        other_judge = before.run.judge_model != after.run.judge_model and after.is_judged
        if (
            before.step != after.step
            or other_judge
            or not asked_alike(before.scenario, after.scenario, self.step_id)
        ):
            return "edited"
        if not before.known or not after.known:
            return "unknown"
        return "same" if before.passes == after.passes else "improved" if after.passes else "regressed"


def steps_pair(baseline: Run, candidate: Run) -> list[PairedStep]:
    """In the candidate's order, and then what only the baseline has."""
    if baseline.expired_at or candidate.expired_at:
        return []
    before, after = _sides(baseline), _sides(candidate)
    return [PairedStep(*key, before.get(key), after.get(key)) for key in after | before]


def _sides(run: Run) -> dict[StepKey, Side]:
    """A retry stands for the run that it repeats."""
    runs = [run]
    while runs[0].retry_of and (earlier := Run.objects.filter(pk=runs[0].retry_of, expired_at=None).first()):
        runs.insert(0, earlier)
    passed = Q(state__in=PASSES)
    steps = (_standing(runs) if runs[1:] else run.results).order_by().values_list("scenario_id", "step_id")
    summed = steps.annotate(
        passed=Count("id", filter=passed),
        known=Count("id", filter=~Q(state="errored")),
        first_pass=Min("id", filter=passed),
        first_failure=Min("id", filter=Q(state="failed")),
        first_result=Min("id"),
    )
    figures = {row[:2]: row[2:] for row in summed}
    return {
        (key := (scenario["id"], step["id"])): Side(run, scenario, step, *figures.get(key, ()))
        for scenario in runs[0].scenarios
        for step in steps_of(scenario)
    }


def _standing(runs: list[Run]) -> QuerySet[StepResult]:
    """The first known result of each play, so a failure gets no second chance; else its latest error."""
    play = ("scenario_id", "step_id", "repeat")
    known_first = Case(When(~Q(state="errored"), then=F("id"))).asc(nulls_last=True)
    chosen = StepResult.objects.filter(run__in=runs).order_by(*play, known_first, "-id").distinct(*play)
    return StepResult.objects.filter(pk__in=chosen.values("id"))
