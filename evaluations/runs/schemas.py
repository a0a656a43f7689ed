from datetime import datetime
from typing import Annotated, Literal, get_args

from pydantic import Field

from evaluations.checks.base import Outcome
from evaluations.suites.schemas import ScenarioOut, Scenarios
from tenants.api.paging import Paging
from tenants.errors import Invalid
from tenants.outbound import Url
from tenants.schemas import Money, Number, Out, Query, Ref, Schema

Status = Literal["queued", "running", "passed", "warnings", "failed", "errored", "cancelled"]
Purpose = Literal["regular", "preview", "trial"]
STATUSES, PURPOSES = get_args(Status), get_args(Purpose)
Repeats = Annotated[int, Field(ge=1, le=20)]


class RunOptions(Schema):
    agent_id: Ref | None = Field(None, description="Without it, one run starts for each agent.")
    agent_version: Number | None = None
    repeats: Repeats = 1
    endpoint_url: Url | None = Field(None, description="A preview deployment of an external agent.")

    def need_one_agent(self, agents: list[str]) -> None:
        if len(agents) > 1 and (self.agent_version or self.endpoint_url):
            raise Invalid("agent_id", "Say which agent the version or the endpoint is for.")


class RunIn(RunOptions):
    evaluation_version: Number | None = None
    scenarios: Scenarios | None = Field(
        None, description="Played in place of the suite's; nothing is published."
    )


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
    pass_k: dict[str, float] = Field(description="Empty until every step has a result.")


class WholeRunOut(RunSummary, Results, RunOut):
    """With `results=false`, only the fields of a list item are there."""
