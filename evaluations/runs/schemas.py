from datetime import datetime
from typing import Annotated, Any, Literal, get_args

from pydantic import Field, model_validator

from evaluations.runs.models import Run
from evaluations.runs.repeats import summarise
from evaluations.suites.schemas import ScenarioOut, Scenarios
from tenants.api.paging import Paging
from tenants.outbound import Url
from tenants.schemas import Json, Money, Number, Out, Query, Ref, Schema

Status = Literal["queued", "running", "passed", "warnings", "failed", "errored", "cancelled"]
Purpose = Literal["regular", "preview", "trial"]
STATUSES, PURPOSES = get_args(Status), get_args(Purpose)
Outcome = Literal["passed", "failed", "errored"]
Repeats = Annotated[int, Field(ge=1, le=20)]


class RunIn(Schema):
    agent_id: Ref | None = Field(None, description="Without it, one run starts for each linked agent.")
    agent_version: Number | None = None
    evaluation_version: Number | None = None
    repeats: Repeats = 1
    scenarios: Scenarios | None = Field(
        None, description="Played in place of the suite's; nothing is published."
    )
    endpoint_url: Url | None = Field(None, description="A preview deployment of an external agent.")


class RetryIn(Schema):
    include_failed: bool = Field(False, description="Also replay the scenarios that failed.")


class RunFilter(Paging):
    schedule_id: str | None = None
    agent_id: str | None = None
    status: Status | None = None
    purpose: Purpose | None = None


class RunQuery(Query):
    results: bool = Field(True, description="False leaves out the scenarios and the results.")


class EstimateOut(Out):
    object: Literal["run_estimate"] = "run_estimate"
    agent_id: str
    agent_name: str
    agent_version: int | None
    total_steps: int
    cost_eur: Money | None = Field(description="Agent and judge together. Null when unknown; see `reason`.")
    judge_cost_eur: Money | None
    based_on: str | None = Field(description="The earlier run whose real cost corrected the guess.")
    reason: str | None


class ReviewOut(Out):
    outcome: Literal["passed", "failed"]
    note: str
    created_by: str
    created_at: datetime


class CheckResultOut(Out):
    kind: str
    required: bool
    outcome: Outcome
    score: float | None
    reason: str | None
    review: ReviewOut | None = Field(None, description="An operator's outcome, beside the judge's.")


class StepResultOut(Out):
    scenario_id: str
    step_id: str
    repeat: int
    status: Outcome
    reason: str | None
    thread_id: str | None
    response_id: str | None
    output_text: str | None
    latency_ms: int | None
    checks: list[CheckResultOut]


class StepRef(Out):
    scenario_id: str
    step_id: str


class StepRate(StepRef):
    pass_rate: float


class RunOut(Out):
    id: str
    object: Literal["evaluation_run"] = "evaluation_run"
    evaluation_id: str | None = Field(validation_alias="suite_id")
    evaluation_version: int | None = Field(validation_alias="suite_version")
    agent_id: str
    agent_version: int | None
    judge_model: str | None
    purpose: Purpose
    repeats: int
    retry_of: str | None
    regrade_of: str | None
    status: Status
    reason: str | None
    score: float | None
    reviewed_score: float | None = Field(description="The score with operators' reviews, if it has any.")
    mean_score: float | None
    total_steps: int
    completed_steps: int
    passed_steps: int
    failed_steps: int
    undecided_steps: int = Field(
        description="Of the failed steps, those whose only required misses are errors."
    )
    errored_steps: int
    check_count: int
    errored_checks: int
    cost_eur: Money | None
    mean_latency_ms: float | None
    created_by: str
    run_as_key_id: str
    subject_id: str | None
    schedule_id: str | None
    fired_for: datetime | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    expired_at: datetime | None


class Results(Out):
    results: list[StepResultOut]


class RunSummary(Out):
    scenarios: list[ScenarioOut]
    thread_ids: dict[str, str] = Field(description="The thread of each scenario's first repeat.")
    steps: list[StepRate]
    flaky: list[StepRef]
    pass_k: dict[str, float]


class WholeRunOut(RunSummary, Results, RunOut):
    """With `results=false`, only the fields of a list item are there."""

    @model_validator(mode="before")
    @classmethod
    def _with_results(cls, run: Run) -> Any:
        # Only as many as the run has counted, so that a read during a save agrees with itself.
        counted = run.results.order_by("id")[: run.completed_steps]
        rows = counted.values("place", "position", "state", *StepResultOut.model_fields)
        results = sorted(rows, key=lambda row: (row["place"], row["repeat"], row["position"]))
        threads = {r["scenario_id"]: r["thread_id"] for r in reversed(results) if r["thread_id"]}
        whole: Json = {"scenarios": run.scenarios, "results": results, "thread_ids": threads}
        own = (
            str(field.validation_alias or name)
            for name, field in RunOut.model_fields.items()
            if name != "object"
        )
        return {name: getattr(run, name) for name in own} | whole | summarise(results)
