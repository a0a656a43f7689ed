"""The routes that every versioned kind has."""

from itertools import accumulate
from typing import Any

from django.db.models import F, Func, IntegerField, QuerySet
from django.urls import path
from rest_framework.request import Request

from runtime.versions import drafts, services
from runtime.versions.models import Version, Versioned
from runtime.versions.schemas import LinkIn, NameFilter, PublishIn, VersionedOut, VersionOut
from tenants.api.paging import Paging, page
from tenants.api.views import ApiViewSet, endpoint, routes
from tenants.errors import Invalid
from tenants.schemas import Json, Schema

MAX_PAGE_BYTES = 2**20


def sent(body: Schema) -> Json:
    return body.model_dump(mode="json", exclude_unset=True)


def if_match(request: Request) -> int | None:
    value = request.headers.get("If-Match", "*").strip().removeprefix("W/").strip('"')
    if value == "*":
        return None
    if not (value.isascii() and value.isdecimal() and len(value) < 10):
        raise Invalid("header.If-Match", "Expected the number of the version that you read.")
    return int(value)


def _limit_lower(paging: Paging, rows: QuerySet[Any], content: Any) -> None:
    """Lower the page's limit to what is quick to send: one version of a suite can be megabytes."""
    size = Func(content, template="octet_length(%(expressions)s::text)", output_field=IntegerField())
    totals = accumulate(row.size or 0 for row in page(rows.annotate(size=size), paging).rows)
    paging.limit = max(1, sum(total <= MAX_PAGE_BYTES for total in totals))


def versioned_routes(
    kind: type[Versioned],
    *,
    new: type[Schema],
    patch: type[Schema],
    content: type[Schema],
    out: type[VersionedOut],
    version_out: type[VersionOut],
    needs: tuple[str, ...] = (),
) -> list[Any]:
    class ObjectApi(ApiViewSet):
        capability = (kind.capability, *needs)

        @endpoint(query=NameFilter, lists=out)
        def list(self, query: NameFilter) -> QuerySet[Any]:
            """List them, each with its latest published content."""
            _limit_lower(query, kind.visible_to(self.actor).filter(**query.filters()), kind.shown_content())
            return kind.listed(self.actor).filter(**query.filters()).prefetch_related(kind.newest_drafts())

        @endpoint(body=new, returns=out, status=201)
        def create(self, body: Schema) -> Version:
            """Make one. A key publishes its first version at once; an operator makes a draft."""
            return services.versioned_create(self.actor, kind, sent(body))

        @endpoint(returns=out)
        def retrieve(self, id: str) -> Versioned:
            """Read one, with its latest published content."""
            return kind.find(self.actor, id)

        @endpoint(body=patch, returns=out)
        def partial_update(self, id: str, body: Schema) -> Version:
            """Change what you send. A change of content makes a version."""
            row = kind.find(self.actor, id)
            return services.versioned_update(self.actor, row, sent(body), expected=if_match(self.request))

        @endpoint(status=204)
        def destroy(self, id: str) -> None:
            """Delete one."""
            services.versioned_delete(self.actor, kind.find(self.actor, id))

        @endpoint(body=LinkIn, returns=out, status=201)
        def link(self, id: str, body: LinkIn) -> Versioned:
            """Give an organisation below yours a read-only linked copy."""
            return services.versioned_link(self.actor, kind.find(self.actor, id), body.organisation_id)

    class VersionApi(ApiViewSet):
        capability = ObjectApi.capability

        @endpoint(query=Paging, lists=version_out)
        def list(self, id: str, query: Paging) -> QuerySet[Any]:
            """List the versions, oldest first. A key sees only published ones."""
            versions = kind.find(self.actor, id).versions_for(self.actor)
            _limit_lower(query, versions.defer("content"), F("content"))
            return versions

        @endpoint(body=content, returns=version_out, status=201)
        def create(self, id: str, body: Schema) -> Version:
            """Write the next version. A field that you leave out is kept."""
            row, expected = kind.find(self.actor, id), if_match(self.request)
            return services.version_write(
                self.actor, row, lambda was: was | sent(body), expected=expected, fresh=True
            )

        @endpoint(returns=version_out)
        def retrieve(self, id: str, number: int) -> Version:
            """Read one version."""
            return kind.find(self.actor, id).version_find(self.actor, number)

        @endpoint(returns=version_out, status=201)
        def restore(self, id: str, number: int) -> Version:
            """Write an earlier version again, as a new one."""
            row = kind.find(self.actor, id)
            return services.version_restore(self.actor, row, number, expected=if_match(self.request))

        @endpoint(body=PublishIn, returns=version_out)
        def publish(self, id: str, number: int, body: PublishIn) -> Version:
            """Publish a draft, merged with what was published since. Only operators have drafts."""
            return drafts.draft_publish(
                self.actor, kind.find(self.actor, id), number, drafts.SIDES.get(body.prefer)
            )

        @endpoint(status=204)
        def destroy(self, id: str, number: int) -> None:
            """Discard a draft. Only operators have drafts."""
            drafts.draft_discard(self.actor, kind.find(self.actor, id), number)

    one = f"{kind.capability}/<id>"
    version = f"{one}/versions/<int:number>"
    return [
        *routes(kind.capability, ObjectApi),
        *([path(f"{one}/copies", ObjectApi.as_view({"post": "link"}))] if kind.in_policy else []),
        path(f"{one}/versions", VersionApi.as_view({"get": "list", "post": "create"})),
        path(version, VersionApi.as_view({"get": "retrieve", "delete": "destroy"})),
        path(f"{version}/restore", VersionApi.as_view({"post": "restore"})),
        path(f"{version}/publish", VersionApi.as_view({"post": "publish"})),
    ]
