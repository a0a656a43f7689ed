from django.db import transaction

from tenants.actors import Actor
from tenants.audit.services import audit
from tenants.signals import subject_erased
from tenants.subjects.rules import Subject


@transaction.atomic
def subject_erase(actor: Actor, subject_id: str) -> None:
    """Every app removes what it holds of the person, or nothing is removed. The audit cannot name them."""
    actor.need_management()
    subject = Subject.parse({"id": subject_id})
    subject_erased.send(None, organisation=actor.organisation, subject_id=subject.id)
    audit(actor, "subjects.erased", actor.organisation.id)
