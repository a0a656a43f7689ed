from typing import Literal

from pydantic import Field

from evaluations.comparisons.statistics import MARGIN, Verdict
from evaluations.runs.schemas import RunOut, StepRef
from tenants.schemas import Out, Query, Ref

Change = Literal["regressed", "improved", "same", "added", "removed", "edited", "unknown"]


class BaselineQuery(Query):
    baseline: Ref
    margin: float = Field(MARGIN, gt=0, lt=1, description="The loss that `no_worse` rules out.")


class CompareQuery(BaselineQuery):
    candidate: Ref


class StepChange(StepRef):
    change: Change


class Difference(Out):
    """The candidate's score minus the baseline's, over the steps that both measured."""

    score: float | None = None
    ci95: list[float] | None = None
    p_value: float | None = None
    scenarios: int = 0
    steps: int = 0


class Advice(Out):
    action: Literal["retry", "more_repeats", "more_scenarios", "more_checks", "run_again"]
    count: int | None = Field(None, description="How many repeats or scenarios in all.")
    message: str


class Comparison(Out):
    object: Literal["evaluation_comparison"] = "evaluation_comparison"
    baseline: RunOut
    candidate: RunOut
    steps: list[StepChange]
    regressed: int
    improved: int
    unknown: int
    difference: Difference
    margin: float
    verdict: Verdict
    advice: Advice | None = Field(description="With `cannot_tell`, what would settle it.")
