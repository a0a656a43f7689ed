from django.db import transaction

from tenants.actors import Actor
from tenants.audit.services import audit
from tenants.locks import lock
from tenants.signals import subject_erased, subject_erasing
from tenants.subjects.rules import Subject


@transaction.atomic
def subject_erase(actor: Actor, subject_id: str) -> None:
    """Every app removes what it holds of the person, or nothing is removed. The audit cannot name them."""
    actor.need_management()
    subject = Subject.parse({"id": subject_id})
    lock("erasure", actor.organisation.id)
    for signal in (subject_erasing, subject_erased):
        signal.send(None, organisation=actor.organisation, subject_id=subject.id)
    audit(actor, "subjects.erased", actor.organisation.id)
