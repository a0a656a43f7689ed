from datetime import datetime
from typing import Literal

from pydantic import Field

from tenants.api.paging import Paging
from tenants.clock import Cron, Timezone
from tenants.schemas import Out, Ref, Schema, omitted


class ScheduleIn(Schema):
    kind: Literal["evaluation"]
    evaluation_id: Ref
    cron: Cron
    timezone: Timezone = "UTC"
    enabled: bool = True


class SchedulePatch(Schema):
    cron: Cron = omitted()
    timezone: Timezone = omitted()
    enabled: bool = omitted()


class ScheduleFilter(Paging):
    evaluation_id: str | None = Field(None, serialization_alias="suite_id")


class ScheduleOut(Out):
    id: str
    object: Literal["schedule"] = "schedule"
    kind: Literal["evaluation"] = "evaluation"
    evaluation_id: str = Field(validation_alias="suite_id")
    cron: str
    timezone: str
    enabled: bool
    next_run_at: datetime | None
    created_by: str
    created_at: datetime


class FiringOut(Out):
    object: Literal["schedule_firing"] = "schedule_firing"
    fired_for: datetime
    outcome: Literal["started", "skipped", "refused"]
    reason: str | None
    missed: int = Field(description="Moments before this one that passed while no worker was up.")
