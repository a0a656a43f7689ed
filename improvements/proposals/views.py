from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from improvements.analyses.models import Analysis
from improvements.pages import improvements_page
from improvements.proposals.applying import proposal_apply
from improvements.proposals.editing import ChangeForm
from improvements.proposals.inbox import InboxFilter, Pane, filter_choices, inbox
from improvements.proposals.models import Proposal
from improvements.proposals.preview import differences
from improvements.proposals.schemas import Decision
from improvements.proposals.services import proposal_decide
from improvements.settings.services import settings_of
from improvements.trials.proofs import proposal_with_proofs
from tenants.actors import Actor
from tenants.console.links import org_redirect
from tenants.console.paging import query_of
from tenants.console.statuses import status_label
from tenants.errors import Refusal
from tenants.schemas import Json

PAGE = 50


@improvements_page
def proposal_list(request: HttpRequest, actor: Actor) -> HttpResponse:
    return _inbox_page(request, actor, None)


@improvements_page
def proposal_page(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    if request.method != "POST":
        return _inbox_page(request, actor, ChangeForm(proposal_with_proofs(actor, id)))
    with transaction.atomic():
        form = ChangeForm(Proposal.find(actor, id, lock=True), request.POST)
        after = _next_to_decide(request, actor, id)
        done = form.submit(lambda typed: _act(actor, form, request.POST.get("do", ""), typed["note"] or None))
    if not done:
        return _inbox_page(request, actor, form)
    if form.result.status in ("applied", "open"):
        return org_redirect(actor, "proposal", id, query=request.GET)
    messages.success(request, f"{status_label(form.result.status)}: {form.result.title}")
    if after:
        return org_redirect(actor, "proposal", after, query=request.GET)
    return org_redirect(actor, "proposals", query=request.GET)


@require_POST
@improvements_page
def proposal_preview(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    form = ChangeForm(Proposal.find(actor, id), request.POST)
    return render(request, "proposals/difference.html", _difference(actor, form))


def _act(actor: Actor, form: ChangeForm, verb: str, note: str | None) -> Proposal:
    decision = Decision.parse({"status": "applied" if verb == "apply" else verb, "note": note})
    if verb != "apply":
        return proposal_decide(actor, form.proposal.id, decision)
    return proposal_apply(actor, form.proposal.id, form.edited(), note=decision.note)


def _next_to_decide(request: HttpRequest, actor: Actor, id: str) -> str | None:
    ids = list(inbox(actor, query_of(request, InboxFilter)).values_list("id", flat=True))
    place = ids.index(id) if id in ids else -1
    return next(iter(ids[place + 1 :] or ids[: max(place, 0)][::-1]), None)


def _inbox_page(request: HttpRequest, actor: Actor, form: ChangeForm | None) -> HttpResponse:
    query = query_of(request, InboxFilter)
    rows = inbox(actor, query)
    ids = list(rows.values_list("id", flat=True))
    if form is None and ids:
        form = ChangeForm(proposal_with_proofs(actor, ids[0]))
    place = ids.index(form.proposal.id) if form and form.proposal.id in ids else -1
    page = Paginator(rows, PAGE).get_page(max(place, 0) // PAGE + 1)
    context = {
        "query": query,
        "choices": filter_choices(actor),
        "page": page,
        "previous": ids[place - 1] if place > 0 else None,
        "next": ids[place + 1] if place + 1 < len(ids) else None,
        "page_before": ids[page.start_index() - 1 - PAGE] if page.has_previous() else None,
        "page_after": ids[page.end_index()] if page.has_next() else None,
        "consent": settings_of(actor.organisation).enabled,
        "analysis": Analysis.visible_to(actor).order_by("id").last(),
    }
    if form is None:
        return render(request, "proposals/inbox.html", context)
    shown = {"proposal": form.proposal, "pane": Pane(actor, form.proposal), **_difference(actor, form)}
    return form.page(request, "proposals/inbox.html", context | shown)


def _difference(actor: Actor, form: ChangeForm) -> Json:
    try:
        change = form.edited()
        return {"changes": differences(actor, form.proposal, change), "change": change}
    except Refusal as refusal:
        return {"unreadable": refusal.detail}
