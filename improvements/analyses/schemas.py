from datetime import datetime
from typing import Literal

from pydantic import Field

from tenants.schemas import Json, Money, Out


class AnalysisOut(Out):
    id: str
    object: Literal["improvement_analysis"] = "improvement_analysis"
    status: Literal["queued", "running", "completed", "partial", "failed", "cancelled"]
    trigger: Literal["manual", "schedule"]
    reason: str | None
    period_start: datetime | None
    period_end: datetime | None
    turns: int | None = Field(description="How many turns of traffic the period held.")
    checks: dict[str, Json] = Field(description="Each check's `outcome`, and its counts that are not zero.")
    model: str | None
    model_calls: int
    cost_eur: Money | None
    created_by: str
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class AnalysisTraceOut(Out):
    id: str
    object: Literal["improvement_trace"] = "improvement_trace"
    check: str = Field(validation_alias="check_name")
    agent_id: str | None
    system: str
    sent: str
    reply: str | None
    error: str | None
    created_at: datetime
