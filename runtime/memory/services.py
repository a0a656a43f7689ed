from django.db import transaction

from runtime.agents.users import agents_using, need_unused
from runtime.memory.models import Memory, MemoryStore
from runtime.memory.schemas import MemoryIn, MemoryPatch, StoreIn
from tenants.actors import Actor
from tenants.audit.services import audit
from tenants.errors import Forbidden, Invalid
from tenants.operators.roles import Role
from tenants.owned import unique_name


def need_memory_writer(actor: Actor) -> None:
    """Memory has no drafts: a record takes effect at once, like publishing."""
    actor.need("memory", role=Role.ADMINISTRATOR)


@transaction.atomic
def store_create(actor: Actor, data: StoreIn) -> MemoryStore:
    need_memory_writer(actor)
    store = _named(MemoryStore(organisation=actor.organisation), data.name)
    audit(actor, "memory.store.created", store.id)
    return store


@transaction.atomic
def store_rename(actor: Actor, store_id: str, data: StoreIn) -> MemoryStore:
    store = _named(_own_store(actor, store_id), data.name)
    audit(actor, "memory.store.updated", store.id)
    return store


@transaction.atomic
def store_delete(actor: Actor, store_id: str) -> None:
    store = _own_store(actor, store_id)
    need_unused(actor, store.name, agents_using(actor, "memory_store", [store.id]))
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
def memory_update(actor: Actor, memory_id: str, patch: MemoryPatch) -> Memory:
    record = _own_record(actor, memory_id)
    record.change(**patch.given())
    audit(actor, "memory.updated", record.id, fields=sorted(patch.given()))
    return record


@transaction.atomic
def memory_delete(actor: Actor, memory_id: str) -> Memory:
    record = _own_record(actor, memory_id)
    audit(actor, "memory.deleted", record.id)
    record.delete()
    return record


def _own_store(actor: Actor, store_id: str) -> MemoryStore:
    need_memory_writer(actor)
    store = MemoryStore.find(actor, store_id, lock=True)
    if actor.subject:
        raise Forbidden("A request that works for one person cannot change a store that everyone shares.")
    return store


def _own_record(actor: Actor, memory_id: str) -> Memory:
    need_memory_writer(actor)
    record = Memory.find(actor, memory_id, lock=True)
    if actor.subject and record.subject_id is None:
        raise Forbidden("A request that works for one person cannot change a shared record.")
    return record


def _named(store: MemoryStore, name: str) -> MemoryStore:
    store.name = name
    with unique_name(store):
        store.save(force_insert=store._state.adding)
    return store
