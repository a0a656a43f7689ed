from datetime import datetime
from typing import ClassVar, Literal

from tenants.api.paging import Period
from tenants.schemas import Money, Out
from tenants.usage.models import UsageLine

Kind = Literal["model_tokens", "improvement_analysis"]


class UsageFilter(Period):
    prefix: ClassVar[str] = UsageLine.prefix

    key_id: str | None = None
    job_id: str | None = None
    kind: Kind | None = None


class UsageLineOut(Out):
    id: str
    object: Literal["usage_line"] = "usage_line"
    kind: Kind
    key_id: str | None
    job_id: str | None
    model: str | None
    input_tokens: int | None
    cached_input_tokens: int | None
    output_tokens: int | None
    cost_eur: Money | None
    created_at: datetime
