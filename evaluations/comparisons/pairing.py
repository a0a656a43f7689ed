"""Two runs, step beside step."""

from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import Case, Count, Min, Q

from evaluations.checks import is_judged
from evaluations.comparisons.results import standing_results, standing_state
from evaluations.runs.models import Run, steps_of
from evaluations.runs.states import PASSES
from evaluations.suites.scenarios import SIMULATION, asked_alike
from tenants.schemas import Json

StepKey = tuple[str, str]
MEASURED = ("regressed", "improved", "same")


def is_checked(step: Json) -> bool:
    return any(check["required"] for check in step["checks"])


class Side(NamedTuple):
    """One step in one run, over its repeats.

    `history` is a hash of the user's messages before it. The last three are ids of results.
    """

    run: Run
    scenario: Json
    step: Json
    number: int
    history: int
    passed: int = 0
    known: int = 0
    first_pass: int | None = None
    first_failure: int | None = None
    first_result: int | None = None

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
    def needs_judge(self) -> bool:
        """The judge model also plays a simulated user."""
        required = (check for check in self.step["checks"] if check["required"])
        return self.step["id"] == SIMULATION or any(map(is_judged, required))


@dataclass(slots=True)
class PairedStep:
    scenario_id: str
    step_id: str
    baseline: Side | None
    candidate: Side | None
    change: str = field(init=False)

    def __post_init__(self) -> None:
        self.change = self._change()

    @property
    def tells(self) -> bool:
        """A step that any answer passes would make a verdict look surer than it is."""
        before, after = self.baseline, self.candidate
        return bool(before and after and (is_checked(after.step) or before.rate != after.rate))

    def _change(self) -> str:
        before, after = self.baseline, self.candidate
        if before is None or after is None:
            return "removed" if before else "added"
        other_judge = before.run.judge_model != after.run.judge_model and after.needs_judge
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
    chains = _with_retried(baseline), _with_retried(candidate)
    state = standing_state([*chains[0], *chains[1]])
    before, after = (_sides(chain, state) for chain in chains)
    return [PairedStep(*key, before.get(key), after.get(key)) for key in after | before]


def _with_retried(run: Run) -> list[Run]:
    """A retry stands for the run that it repeats, which comes first."""
    runs = [run]
    while runs[0].retry_of and (earlier := Run.objects.filter(pk=runs[0].retry_of, expired_at=None).first()):
        runs.insert(0, earlier)
    return runs


def _sides(runs: list[Run], state: Case) -> dict[StepKey, Side]:
    steps = standing_results(runs).alias(standing=state).order_by().values_list("scenario_id", "step_id")
    passed = Q(standing__in=PASSES)
    summed = steps.annotate(
        passed=Count("id", filter=passed),
        known=Count("id", filter=~Q(standing="errored")),
        first_pass=Min("id", filter=passed),
        first_failure=Min("id", filter=Q(standing="failed")),
        first_result=Min("id"),
    )
    figures, sides = {row[:2]: row[2:] for row in summed}, {}
    for scenario in runs[0].scenarios:
        history = 0
        for number, step in enumerate(steps_of(scenario), 1):
            key = scenario["id"], step["id"]
            sides[key] = Side(runs[-1], scenario, step, number, history, *figures.get(key, ()))
            history = hash((history, step["input"]))
    return sides
