"""The pages that agents, prompts and skills share: list, make, read, edit, link and delete."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import URLPattern, path
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from runtime.blocks.forms import BlockForm
from runtime.versions import services
from runtime.versions.api import sent
from runtime.versions.drafts import draft_write, state_of, version_edited
from runtime.versions.merge import merge
from runtime.versions.models import DRAFT, Version, Versioned
from runtime.versions.views import VersionPages
from tenants.actors import Actor
from tenants.console.access import console
from tenants.console.links import org_redirect, org_url
from tenants.console.paging import paged, query_of
from tenants.operators.roles import Role
from tenants.organisations.models import Organisation
from tenants.schemas import Json, Number, Query, Schema


class Choice(Query):
    q: str = ""
    draft: Number | None = None
    version: Number | None = None


@dataclass(frozen=True)
class BlockPages:
    """`form_for(request, content)` gives the form and what it starts with; `details` fills the page."""

    kind: type[Versioned]
    plural: Any
    new: type[Schema]
    patch: type[Schema]
    form_for: Callable[[HttpRequest, Json], tuple[type[BlockForm], Json]]
    details: Callable[[Actor, Any, Version], Json]
    version_template: str = "versions/version.html"

    @property
    def name(self) -> str:
        return str(self.kind._meta.model_name)

    def routes(self) -> list[URLPattern]:
        name, one = self.name, f"{self.name}s/<id>"
        return [
            path(f"{name}s", console(self.index), name=f"{name}s"),
            path(f"{name}s/new", console(self.create), name=f"{name}-new"),
            path(one, console(self.detail), name=name),
            path(f"{one}/edit", console(self.edit), name=f"{name}-edit"),
            path(f"{one}/link", require_POST(console(self.link)), name=f"{name}-link"),
            path(f"{one}/delete", require_POST(console(self.delete)), name=f"{name}-delete"),
            *VersionPages(self.kind, self.plural, template=self.version_template).routes(),
        ]

    def index(self, request: HttpRequest, actor: Actor) -> HttpResponse:
        actor.need(self.kind.capability)
        query = query_of(request, Choice).q
        versions = self.kind.versions.field.model.objects.filter(parent=OuterRef("pk"))
        rows = self.kind.visible_to(actor).annotate(
            gist=self.kind.shown_content(),
            drafted=Exists(versions.filter(status=DRAFT)),
        )
        page = paged(request, rows.filter(name__icontains=query.strip()))
        return render(request, f"{self.name}s/list.html", self._context(actor) | {"page": page, "q": query})

    def detail(self, request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
        row, number = self.find(actor, id), query_of(request, Choice).version
        version = row.version_find(actor, number) if number else row.shown
        context = {"version": version, "content": version.content, "seen": state_of(row, version)}
        context |= self._context(actor, row) | _copies(actor, row) | self.details(actor, row, version)
        return render(request, f"{self.name}s/detail.html", context)

    def create(self, request: HttpRequest, actor: Actor) -> HttpResponse:
        actor.need(self.kind.capability, role=Role.EDITOR)
        form_class, initial = self.form_for(request, {})
        form = form_class.of(request, initial, actor=actor, row=None, content={})
        if form.submit(lambda data: self._create(actor, data)):
            return org_redirect(actor, self.name, form.result.parent_id)
        return form.page(request, f"{self.name}s/form.html", self._context(actor))

    def edit(self, request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
        row, number = self.find(actor, id), query_of(request, Choice).draft
        with transaction.atomic():
            services.locked(actor, row, Role.EDITOR)
        start = version_edited(actor, row, number)
        opened = start.content | {"name": row.name}
        form_class, initial = self.form_for(request, start.content)
        initial = opened | initial | {"opened": opened}
        form = form_class.of(request, initial, actor=actor, row=row, content=start.content)
        if not form.submit(lambda data: self._update(actor, row, number, data, opened)):
            return form.page(request, f"{self.name}s/form.html", self._context(actor, row) | {"start": start})
        messages.success(request, _("The draft is saved.") if form.result.is_draft else _("Saved."))
        return HttpResponseRedirect(f"{org_url(actor, self.name, id)}?version={form.result.number}")

    def link(self, request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
        copy = services.versioned_link(actor, self.find(actor, id), request.POST.get("organisation_id", ""))
        messages.success(request, _("%(name)s now has a linked copy.") % {"name": copy.organisation.name})
        return org_redirect(actor, self.name, id)

    def delete(self, request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
        row = self.find(actor, id)
        services.versioned_delete(actor, row)
        messages.success(request, _("%(name)s is deleted.") % {"name": row.name})
        return org_redirect(actor, f"{self.name}s")

    def find(self, actor: Actor, id: str) -> Any:
        actor.need(self.kind.capability)
        return self.kind.find(actor, id)

    def _create(self, actor: Actor, data: Json) -> Version:
        del data["opened"]
        return services.versioned_create(actor, self.kind, sent(self.new.parse(data)))

    @transaction.atomic
    def _update(self, actor: Actor, row: Versioned, number: int | None, data: Json, now: Json) -> Version:
        opened = data.pop("opened")
        opened = opened if isinstance(opened, dict) else now
        fields, mine = services.split(self.kind, sent(self.patch.parse(data)))
        was = {name: opened.get(name) for name in mine}
        if fields and fields["name"] != opened.get("name"):
            services.versioned_update(actor, row, fields)
        return draft_write(actor, row, number, lambda theirs: merge(was, mine, theirs, "ours").content)

    def _context(self, actor: Actor, row: Versioned | None = None) -> Json:
        links = {"list": org_url(actor, f"{self.name}s"), "new": org_url(actor, f"{self.name}-new")}
        if row:
            pages = ("versions", "edit", "link", "delete")
            links |= {page: org_url(actor, f"{self.name}-{page}", row.id) for page in pages}
            links["row"] = org_url(actor, self.name, row.id)
        return {"row": row, "plural": self.plural, "links": links}


def _copies(actor: Actor, row: Versioned) -> Json:
    if row.source_id or not row.version or not actor.holds(Role.ADMINISTRATOR, row):
        return {}
    holders = type(row)._default_manager.filter(source=row, deleted_at=None).values("organisation")
    below = Organisation.objects.filter(parent=actor.organisation).order_by("name")
    return {"linked_to": below.filter(pk__in=holders), "linkable": below.exclude(pk__in=holders)}
