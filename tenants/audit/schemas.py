from datetime import datetime
from typing import ClassVar, Literal

from tenants.api.paging import Period
from tenants.audit.models import AuditEntry
from tenants.schemas import Json, Out


class AuditFilter(Period):
    prefix: ClassVar[str] = AuditEntry.prefix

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
