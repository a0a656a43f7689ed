from django.db import IntegrityError, transaction

from runtime.memory.models import Memory, MemoryStore
from runtime.memory.schemas import MemoryIn, StoreIn
from tenants.actors import Actor
from tenants.audit.services import audit
from tenants.errors import Conflict, Invalid
from tenants.operators.roles import Role


def need_memory_writer(actor: Actor) -> None:
    """Memory has no drafts: a record takes effect at once, like publishing."""
    actor.need("memory", role=Role.ADMINISTRATOR)


@transaction.atomic
def store_create(actor: Actor, data: StoreIn) -> MemoryStore:
    need_memory_writer(actor)
    try:
        store = MemoryStore.objects.create(organisation=actor.organisation, name=data.name)
    except IntegrityError:
        raise Conflict(f"The name {data.name} is taken by another memory store.") from None
    audit(actor, "memory.store.created", store.id)
    return store


@transaction.atomic
def store_delete(actor: Actor, store_id: str) -> None:
    need_memory_writer(actor)
    store = MemoryStore.find(actor, store_id)
    audit(actor, "memory.store.deleted", store.id)
    store.delete()


@transaction.atomic
def memory_create(actor: Actor, data: MemoryIn) -> Memory:
    """A request that works for a person writes that person's memory, and never the shared one."""
    need_memory_writer(actor)
    if actor.subject and data.subject_id not in (None, actor.subject_id):
        raise Invalid("subject_id", "This request works for another person.")
    record = Memory.objects.create(
        organisation=actor.organisation,
        store=MemoryStore.find(actor, data.store_id, field="store_id"),
        kind=data.kind,
        text=data.text,
        subject_id=actor.subject_id or data.subject_id,
    )
    audit(actor, "memory.created", record.id)
    return record


@transaction.atomic
def memory_delete(actor: Actor, memory_id: str) -> None:
    need_memory_writer(actor)
    record = Memory.find(actor, memory_id)
    audit(actor, "memory.deleted", record.id)
    record.delete()
