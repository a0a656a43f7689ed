"""History, difference, publishing, discarding and restoring: the same pages for every versioned kind."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import URLPattern, path
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from pydantic_core import to_json

from runtime.versions import drafts
from runtime.versions.changes import Change, Describe, changes
from runtime.versions.models import PUBLISHED, Version, Versioned
from runtime.versions.naming import reference_names, with_authors
from runtime.versions.services import version_restore
from tenants.actors import Actor
from tenants.console.access import console
from tenants.console.links import org_redirect, org_url
from tenants.errors import Conflict, Invalid
from tenants.schemas import Json

PAGE = 50
PAGE_BYTES = 200_000


@dataclass(frozen=True)
class VersionPages:
    """Links to the kind's own pages by name: `agents`, `agent` and `agent-edit` for the kind Agent."""

    kind: type[Versioned]
    plural: Any
    describer: Callable[[Actor], Describe] = reference_names
    template: str = "versions/version.html"
    history_template: str = "versions/history.html"

    @property
    def name(self) -> str:
        return str(self.kind._meta.model_name)

    def routes(self) -> list[URLPattern]:
        versions = f"{self.name}s/<id>/versions"
        one = f"{versions}/<int:number>"
        return [
            path(versions, console(self.history), name=f"{self.name}-versions"),
            path(one, console(self.version), name=f"{self.name}-version"),
            *(
                path(f"{one}/{act.__name__}", require_POST(console(act)), name=f"{self.name}-{act.__name__}")
                for act in (self.publish, self.discard, self.restore)
            ),
        ]

    def history(self, request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
        row = self._find(actor, id)
        versions = row.versions_for(actor).defer("content").reverse()
        page = Paginator(versions, PAGE).get_page(request.GET.get("page"))
        context = {"page": page, "versions": with_authors(actor, page), self.name: row}
        return render(request, self.history_template, self._context(actor, row) | context)

    def version(self, request: HttpRequest, actor: Actor, id: str, number: int) -> HttpResponse:
        row = self._find(actor, id)
        [version] = with_authors(actor, [row.version_find(actor, number)])
        describe = self.describer(actor)
        context = _draft_context(row, version, describe) if version.is_draft else _published_context(version)
        whole = "whole" in request.GET
        found = changes(
            {} if whole else context["before"], version.content if whole else context["after"], describe
        )
        if item := request.GET.get("item"):
            found = [change for change in found if change.item_id == item]
        page = Paginator(found, _per_page(found)).get_page(request.GET.get("page"))
        context |= {"version": version, "page": page, "whole": whole}
        return render(request, self.template, self._context(actor, row) | context)

    def publish(self, request: HttpRequest, actor: Actor, id: str, number: int) -> HttpResponse:
        row, prefer = self._find(actor, id), drafts.SIDES.get(request.POST.get("prefer"))
        try:
            version = drafts.draft_publish(actor, row, number, prefer, seen=request.POST.get("seen"))
        except (Conflict, Invalid) as refusal:
            messages.error(request, _("Nothing was published. %(reason)s") % {"reason": refusal.detail})
            return org_redirect(actor, f"{self.name}-version", id, number)
        messages.success(request, _("Version %(number)d is published.") % {"number": version.number})
        return org_redirect(actor, self.name, id)

    def discard(self, request: HttpRequest, actor: Actor, id: str, number: int) -> HttpResponse:
        drafts.draft_discard(actor, self._find(actor, id), number)
        messages.success(request, _("The draft is discarded."))
        if self.kind.visible_to(actor).filter(pk=id).exists():
            return org_redirect(actor, self.name, id)
        return org_redirect(actor, f"{self.name}s")

    def restore(self, request: HttpRequest, actor: Actor, id: str, number: int) -> HttpResponse:
        draft = version_restore(actor, self._find(actor, id), number)
        note = _("Version %(number)d is back as a draft. It takes effect when it is published.")
        messages.success(request, note % {"number": number})
        return org_redirect(actor, f"{self.name}-version", id, draft.number)

    def _find(self, actor: Actor, id: str) -> Versioned:
        actor.need(self.kind.capability)
        return self.kind.find(actor, id)

    def _context(self, actor: Actor, row: Versioned) -> Json:
        links = {"list": org_url(actor, f"{self.name}s"), "row": org_url(actor, self.name, row.id)}
        links |= {page: org_url(actor, f"{self.name}-{page}", row.id) for page in ("versions", "edit")}
        return {"row": row, "plural": self.plural, "links": links}


def _per_page(found: list[Change]) -> int:
    """Fewer when they are long: one added scenario can be hundreds of lines."""
    size = len(to_json([(change.before, change.after) for change in found]))
    return max(1, min(PAGE, PAGE_BYTES * len(found) // size))


def _published_context(version: Version) -> Json:
    previous = (
        version.parent.versions.filter(status=PUBLISHED, number__lt=version.number).order_by("number").last()
    )
    return {"against": previous, "before": previous.content if previous else {}, "after": version.content}


def _draft_context(row: Versioned, draft: Version, describe: Describe) -> Json:
    """What publishing would change, and where a side must be chosen first."""
    merged = drafts.draft_merged(row, draft)
    theirs = drafts.draft_merged(row, draft, "theirs").content if merged.conflicts else merged.content
    return {
        "against": row.current,
        "before": row.current.content if row.current else {},
        "after": merged.content,
        "conflicted": bool(merged.conflicts),
        "conflicts": changes(theirs, merged.content, describe)[:PAGE],
        "seen": drafts.state_of(row, draft),
    }
