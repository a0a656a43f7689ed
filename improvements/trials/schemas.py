from datetime import datetime
from typing import Literal

from pydantic import Field

from evaluations.comparisons.schemas import Difference
from evaluations.comparisons.statistics import Verdict
from evaluations.runs.schemas import Repeats, StepRef
from tenants.schemas import Json, Money, Out, Ref, Schema


class TrialIn(Schema):
    repeats: Repeats = 1
    change: Json | None = Field(None, description="A change of the same kind, tried in place of its own.")
    agent_id: Ref | None = Field(None, description="Which agent to try a prompt or a skill on.")


class TrialRunOut(Out):
    """Until the trial has completed, only `run_id` is known."""

    run_id: str | None
    score: float | None = None
    mean_score: float | None = None
    cost_eur: float | None = None
    agent_cost_eur: float | None = Field(None, description="Without judging.")
    mean_latency_ms: float | None = None
    turns: int | None = None


class RegressedStepOut(StepRef):
    title: str
    step: int = Field(description="Its number in the scenario, from 1.")


class ReproducedOut(Out):
    title: str
    before: Literal["passed", "failed"]
    after: Literal["passed", "failed"]


class ReproducingOut(Out):
    """The scenarios that were drafted to reproduce the finding."""

    baseline: TrialRunOut
    candidate: TrialRunOut
    scenarios: list[ReproducedOut]
    reproduced: int = Field(description="How many the published version fails.")
    fixed: int = Field(description="How many of those the candidate passes.")
    regressed: list[RegressedStepOut]


class ProofOut(Out):
    trial_id: str
    status: Literal["running", "completed", "failed"]
    reason: str | None
    agent_id: str
    agent_version: int
    repeats: int
    change: Json | None = Field(description="What was tried. A key does not see an operator's edit.")
    out_of_date: bool = Field(description="The proposal's change, or a version it builds on, is another now.")
    cleared: bool = Field(description="Completed and up to date, no step regressed, and not `worse`.")
    baseline: TrialRunOut
    candidate: TrialRunOut
    scenarios: int | None = None
    verdict: Verdict | None = None
    difference: Difference | None = None
    regressed: list[RegressedStepOut] | None = None
    improved: int | None = None
    cost_change: float | None = Field(None, description="Of the agent's own cost; -0.25 is a quarter less.")
    latency_change: float | None = None
    reproducing: ReproducingOut | None = None
    cannot_show: str | None = None
    estimated_cost_eur: Money
    created_by: str
    created_at: datetime
    finished_at: datetime | None


class TrialEstimateOut(Out):
    object: Literal["improvement_trial_estimate"] = "improvement_trial_estimate"
    agent_id: str
    evaluation_id: str
    scenarios: int
    reproducing_scenarios: int
    cost_eur: Money
    budget_left_eur: Money
    real_tools: list[str] = Field(description="Those that some scenario does not mock.")
