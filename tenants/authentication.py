from dataclasses import replace
from typing import Any

from rest_framework.authentication import SessionAuthentication
from rest_framework.request import Request

from tenants.actors import Actor, key_actor, operator_actor
from tenants.errors import Forbidden, Unauthenticated
from tenants.keys.models import secret_hash
from tenants.subjects import tokens
from tenants.subjects.rules import HEADER, Subject, subject_read


class ActorAuthentication(SessionAuthentication):
    """A bearer key on a route, or a signed-in operator on its twin. `request.auth` is the actor."""

    def authenticate(self, request: Request) -> tuple[Any, Actor]:
        tenant_id = request.resolver_match.kwargs.get("tenant_id") if request.resolver_match else None
        actor = self._operator(request, tenant_id) if tenant_id else bearer_actor(request.headers)
        if HEADER in request.headers:
            actor = _working_for(actor, subject_read(request.headers[HEADER]))
        return actor.user, actor

    def _operator(self, request: Request, tenant_id: str) -> Actor:
        user = request._request.user
        if not user.is_authenticated:
            raise Unauthenticated("Routes under /tenants need an operator who is signed in to the console.")
        self.enforce_csrf(request._request)  # type: ignore[arg-type]
        return operator_actor(user, tenant_id)


def _working_for(actor: Actor, subject: Subject) -> Actor:
    if actor.token and subject.id != actor.subject_id:
        raise Forbidden("A subject token cannot work for another person.")
    return actor if actor.token else replace(actor, subject=subject)


def bearer_actor(headers: Any) -> Actor:
    scheme, _, secret = headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not secret.strip():
        raise Unauthenticated("Send a key in the header Authorization: Bearer <key>.")
    if secret.strip().startswith(tokens.PREFIX):
        return tokens.token_actor(secret.strip())
    actor = key_actor(secret_hash=secret_hash(secret.strip()))
    if actor is None:
        raise Unauthenticated("The key is unknown, disabled or expired.")
    return actor
