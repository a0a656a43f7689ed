"""Two runs, step beside step."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from evaluations.checks import KINDS, JudgedCheck
from evaluations.runs.again import asked_alike
from evaluations.runs.models import Run, steps_of
from evaluations.runs.states import PASSES
from tenants.schemas import Json

StepKey = tuple[str, str]
MEASURED = ("regressed", "improved", "same")


class Mark(NamedTuple):
    """A result without its texts."""

    id: int
    state: str


@dataclass
class Side:
    """One step in one run. `plays` holds its results by repeat."""

    run: Run
    scenario: Json
    step: Json
    plays: dict[int, Mark] = field(default_factory=dict)

    @cached_property
    def passed(self) -> int:
        return sum(mark.state in PASSES for mark in self.plays.values())

    @cached_property
    def known(self) -> int:
        return sum(mark.state != "errored" for mark in self.plays.values())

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
    def judge(self) -> str | None:
        judged = any(c["required"] and issubclass(KINDS[c["kind"]], JudgedCheck) for c in self.step["checks"])
        return self.run.judge_model if judged else None


@dataclass
class PairedStep:
    scenario_id: str
    step_id: str
    baseline: Side | None
    candidate: Side | None

    @cached_property
    def change(self) -> str:
        before, after = self.baseline, self.candidate
        if before is None or after is None:
            return "removed" if before else "added"
        alike = before.step == after.step and before.judge == after.judge
        if not alike or not asked_alike(before.scenario, after.scenario, self.step_id):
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
    """A retry stands for the run that it repeats. It only fills gaps, so a failure gets no second chance."""
    runs = [run]
    while runs[0].retry_of and (earlier := Run.objects.filter(pk=runs[0].retry_of, expired_at=None).first()):
        runs.insert(0, earlier)
    plays: dict[StepKey, dict[int, Mark]] = defaultdict(dict)
    for each in runs:
        rows = each.results.order_by().values_list("scenario_id", "step_id", "repeat", "id", "state")
        for scenario_id, step_id, repeat, result_id, state in rows:
            seen = plays[scenario_id, step_id]
            if repeat not in seen or seen[repeat].state == "errored":
                seen[repeat] = Mark(result_id, state)
    return {
        (key := (scenario["id"], step["id"])): Side(run, scenario, step, plays[key])
        for scenario in runs[0].scenarios
        for step in steps_of(scenario)
    }
