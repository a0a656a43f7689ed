from typing import Any

from django.db.models import QuerySet

from tenants.actors import Actor
from tenants.audit.models import AuditEntry
from tenants.audit.schemas import AuditFilter
from tenants.bulk import unsaved


def audit_entry(actor: Actor, action: str, target_id: str, **details: Any) -> AuditEntry:
    """An unsaved entry. `details` are ids, names of fields and flags, never text."""
    return unsaved(
        AuditEntry,
        organisation_id=actor.organisation.id,
        actor=actor.label,
        action=action,
        target_id=target_id,
        details=details,
    )


def audit(actor: Actor, action: str, target_id: str, **details: Any) -> None:
    audit_entry(actor, action, target_id, **details).save(force_insert=True)


def audit_list(actor: Actor, query: AuditFilter) -> QuerySet[AuditEntry]:
    actor.need_oversight()
    return AuditEntry.visible_to(actor).filter(**query.filters())
