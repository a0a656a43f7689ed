"""A subject token is the person and their key, encrypted. So no attribute has to be stored."""

from dataclasses import replace
from datetime import timedelta

from django.utils import timezone

from tenants.actors import Actor, key_actor
from tenants.audit.services import audit
from tenants.errors import Conflict, Forbidden, Invalid, Unauthenticated
from tenants.sealed import seal, unseal
from tenants.subjects.rules import FIELD, Subject
from tenants.subjects.schemas import TokenIn, TokenOut

PREFIX = "st_"
MAX_LENGTH = 7000  # Proxies commonly refuse a header of more than 8 kB.


def token_create(actor: Actor, subject_id: str, data: TokenIn) -> TokenOut:
    actor.need("threads")
    if actor.key is None:
        raise Forbidden("A subject token acts through the key that made it, so ask for it with a key.")
    if actor.subject and actor.subject.id != subject_id:
        raise Invalid(FIELD, "The header names another person than the path does.")
    inherited = actor.subject.attributes if actor.subject else {}
    subject = Subject.parse(
        {"id": subject_id, "attributes": inherited if data.attributes is None else data.attributes}
    )
    expires_at = timezone.now() + timedelta(seconds=data.expires_in)
    token = PREFIX + seal([PREFIX, actor.key.id, expires_at.timestamp(), subject.document()])
    if len(token) > MAX_LENGTH:
        raise Invalid("attributes", "Too large to travel in a header. Send only what the rules look at.")
    audit(actor, "subjects.token.created", actor.key.id)
    return TokenOut(subject_id=subject.id, token=token, expires_at=expires_at)


def token_actor(token: str) -> Actor:
    try:
        claims = unseal(token.removeprefix(PREFIX))
    except (Conflict, ValueError):
        claims = None
    # Stored credentials are sealed with the same key; the marker keeps one from passing as a token.
    match claims:
        case [marker, key_id, expires, subject] if marker == PREFIX and expires > timezone.now().timestamp():
            if actor := key_actor(Subject.parse(subject), id=key_id):
                return replace(actor, token=True)
    raise Unauthenticated("The subject token is unknown or expired, or its key no longer works.")
