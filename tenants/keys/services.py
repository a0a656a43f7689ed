import secrets

from django.db import transaction
from django.db.models import QuerySet

from tenants.actors import Actor
from tenants.audit.services import audit
from tenants.errors import Forbidden
from tenants.keys.limits import beyond, columns_of
from tenants.keys.models import Key, secret_hash
from tenants.keys.schemas import KeyIn, KeyPatch
from tenants.policy import within


def key_list(actor: Actor) -> QuerySet[Key]:
    actor.need_oversight()
    return Key.visible_to(actor)


def key_read(actor: Actor, key_id: str) -> Key:
    actor.need_oversight()
    return Key.find(actor, key_id)


@transaction.atomic
def key_create(actor: Actor, data: KeyIn) -> Key:
    actor.need_management()
    actor.need(*data.capabilities)
    key = Key(organisation=actor.organisation, created_by=actor.label, **columns_of(data))
    _need_within_reach(actor, key)
    key.secret = f"tc_{secrets.token_urlsafe(32)}"
    key.secret_hash = secret_hash(key.secret)
    key.save(force_insert=True)
    audit(actor, "keys.created", key.id)
    return key


@transaction.atomic
def key_update(actor: Actor, key_id: str, patch: KeyPatch) -> Key:
    actor.need_management()
    key, changes = Key.find(actor, key_id, lock=True), columns_of(patch)
    actor.need(*set(changes.get("capabilities", ())) - set(key.capabilities))
    _need_within_reach(actor, key)
    key.change(**changes)
    _need_within_reach(actor, key)
    audit(actor, "keys.updated", key.id, fields=sorted(changes))
    return key


@transaction.atomic
def key_delete(actor: Actor, key_id: str) -> None:
    actor.need_management()
    key = Key.find(actor, key_id, lock=True)
    _need_within_reach(actor, key)
    audit(actor, "keys.deleted", key.id)
    key.delete()


def _need_within_reach(actor: Actor, key: Key) -> None:
    own = actor.key
    if own is None:
        return
    if extra := sorted(set(key.capabilities) - set(own.capabilities)):
        actor.need(*extra)
    if not within(key.policy, own.policy):
        raise Forbidden("A key cannot manage a key whose policy allows more than its own.")
    if beyond(key.monthly_cost_cap_eur, own.monthly_cost_cap_eur):
        raise Forbidden("A key cannot manage a key with a higher monthly cap than its own.")
    if beyond(key.expires_at, own.expires_at):
        raise Forbidden("A key cannot manage a key that expires later than it does itself.")
