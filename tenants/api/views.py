"""The base of every API view. It is mounted twice: for keys, and as the operator twin."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import wraps
from typing import Any, cast

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from django.utils import translation
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.viewsets import ViewSet

from tenants.actors import Actor
from tenants.api import idempotency
from tenants.api.documents import body_read, json_read
from tenants.api.paging import Paging, page
from tenants.errors import Forbidden, Invalid
from tenants.locks import snapshot
from tenants.schemas import Out, Query, Schema
from tenants.subjects.rules import HEADER


class ApiViewSet(ViewSet):
    """`capability` is asked before the body is read; the services guard the other entrances."""

    capability: tuple[str, ...] = ()
    for_people = True  # Whether a policy's `require_subject` applies.
    for_tokens = False
    lookup_url_kwarg = "id"
    lookup_value_converter = "str"

    @property
    def actor(self) -> Actor:
        return cast(Actor, self.request.auth)

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        """Programs match on what the API says, so only the console follows the browser's language."""
        with translation.override(settings.LANGUAGE_CODE):
            return super().dispatch(request, *args, **kwargs)

    def check_permissions(self, request: Request) -> None:
        actor = self.actor
        actor.need(*self.capability)
        if actor.token and not self.for_tokens:
            raise Forbidden("A subject token can only make and read that person's turns.")
        nameless = self.for_people and actor.key and not actor.subject
        if nameless and any(policy.get("require_subject") for policy in actor.policies):
            raise Forbidden(f"The policy requires the header {HEADER}.")


@dataclass(frozen=True)
class endpoint:
    """Declares a handler's input and output, for validation and for the OpenAPI schema alike.

    The handler gets its path parameters, and `body` and `query` where they are declared. With
    `lists` it returns a queryset to be paged, or a whole list. It may also return a response.
    `also` names capabilities beyond the viewset's. `consistent` reads the whole answer from one snapshot.
    """

    body: type[Schema] | None = None
    query: type[Query] | None = None
    returns: type[Out] | None = None
    lists: type[Out] | None = None
    status: int = 200
    also: tuple[str, ...] = ()
    idempotent: bool = False
    consistent: bool = False

    def __call__(self, handler: Callable[..., Any]) -> Any:
        @wraps(handler)
        def view(viewset: ApiViewSet, request: Request, tenant_id: str = "", **arguments: Any) -> Any:
            viewset.actor.need(*self.also)
            query = self.query_read(request)
            if self.query:
                arguments["query"] = query
            if self.body:
                arguments["body"] = self.body.parse(json_read(body_read(request._request)))

            def answer() -> Any:
                with snapshot() if self.consistent else nullcontext():
                    return self.present(handler(viewset, **arguments), query)

            if self.idempotent and (key := request.headers.get(idempotency.HEADER)) is not None:
                result = idempotency.once(viewset.actor, key, request.path, arguments.get("body"), answer)
            else:
                result = answer()
            return result if isinstance(result, HttpResponseBase) else Response(result, self.status)

        view.endpoint = self  # type: ignore[attr-defined]
        return view

    @property
    def parameters(self) -> type[Query]:
        return self.query or (Paging if self.lists and self.status == 200 else Query)

    def query_read(self, request: Request) -> Query:
        for name, values in request.query_params.lists():
            if len(set(values)) > 1:
                raise Invalid(name, "Give this parameter once.")
        return self.parameters.parse({name: value for name, value in request.query_params.items() if value})

    def present(self, result: Any, query: Query) -> Any:
        if isinstance(result, HttpResponseBase):
            return result
        if self.lists:
            rows, cursor = result, None
            if isinstance(query, Paging) and not isinstance(result, list):
                found = page(result, query)
                rows, cursor = found.rows, found.next_cursor
            return {
                "object": "list",
                "data": [self.lists.model_validate(row) for row in rows],
                "next_cursor": cursor,
            }
        return self.returns.model_validate(result) if self.returns else None


def routes(prefix: str, viewset: type[ApiViewSet], name: str | None = None) -> list[Any]:
    """The usual routes of a viewset. `prefix` may hold path parameters: `evaluations/<suite_id>/runs`."""
    router = SimpleRouter(trailing_slash=False, use_regex_path=False)
    router.register(prefix, viewset, name or prefix)
    return list(router.urls)
