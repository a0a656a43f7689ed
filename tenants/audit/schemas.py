from datetime import datetime
from typing import Literal

from tenants.api.paging import Period
from tenants.schemas import Json, Out


class AuditFilter(Period):
    action: str | None = None
    actor: str | None = None
    target_id: str | None = None


class AuditEntryOut(Out):
    id: str
    object: Literal["audit_entry"] = "audit_entry"
    actor: str
    action: str
    target_id: str
    details: Json
    created_at: datetime
