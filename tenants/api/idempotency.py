import hashlib
from collections.abc import Callable
from typing import Any

from django.db import transaction

from tenants.actors import Actor
from tenants.api.models import Replay
from tenants.errors import Invalid
from tenants.locks import lock

HEADER = "Idempotency-Key"


@transaction.atomic
def once(actor: Actor, key: str, path: str, body: Any, answer: Callable[[], Any]) -> Any:
    """Give the first answer again. A refusal starts no work, so it is not remembered."""
    if not key:  # The web server empties a header that is not ASCII.
        raise Invalid(f"header.{HEADER}", "The header is empty, or holds characters outside ASCII.")
    replay_id, request_hash = _hash(actor.label, path, key), _hash(body, actor.subject_id)
    lock("replay", replay_id)
    replay = Replay.objects.filter(pk=replay_id).first() or Replay.objects.create(
        id=replay_id,
        request_hash=request_hash,
        organisation_id=actor.organisation.id,
        subject_id=actor.subject_id,
        answer=answer(),
    )
    if replay.request_hash != request_hash:
        raise Invalid(f"header.{HEADER}", "This key was already used for a different request.")
    return replay.answer


def _hash(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()
