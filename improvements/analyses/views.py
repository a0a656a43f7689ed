from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from improvements.analyses.counts import checks_explained
from improvements.analyses.models import Analysis, AnalysisTrace
from improvements.analyses.services import analysis_start
from improvements.pages import improvements_page
from improvements.proposals.models import Proposal
from improvements.settings.services import settings_shown
from tenants.actors import Actor
from tenants.console.links import org_redirect
from tenants.console.paging import paged
from tenants.errors import Conflict

PROPOSALS_SHOWN = 50


@improvements_page
def analysis_list(request: HttpRequest, actor: Actor) -> HttpResponse:
    if request.method == "POST":
        return _start(request, actor)
    page = paged(request, Analysis.visible_to(actor))
    rows = [(each, sum(check.get("written", 0) for check in each.checks.values())) for each in page]
    busy = any(not each.is_finished for each in page)
    context = {"page": page, "rows": rows, "busy": busy, "settings": settings_shown(actor)}
    return render(request, "analyses/list.html", context)


@improvements_page
def analysis_page(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    analysis = Analysis.find(actor, id)
    found = Proposal.visible_to(actor).filter(analysis_id=id).defer("suggested").order_by("-impact", "id")
    traces = AnalysisTrace.visible_to(actor).filter(analysis=analysis).select_related("agent")
    context = {
        "analysis": analysis,
        "checks": checks_explained(analysis),
        "proposals": found[:PROPOSALS_SHOWN],
        "page": paged(request, traces.defer("system", "sent", "reply", "subject_ids")),
    }
    return render(request, "analyses/analysis.html", context)


@improvements_page
def analysis_trace(request: HttpRequest, actor: Actor, id: str, trace_id: str) -> HttpResponse:
    trace = AnalysisTrace.find(actor, trace_id, analysis_id=id)
    return render(request, "analyses/trace.html", {"trace": trace})


def _start(request: HttpRequest, actor: Actor) -> HttpResponse:
    try:
        return org_redirect(actor, "analysis", analysis_start(actor).id)
    except Conflict as refusal:
        messages.error(request, refusal.detail)
        return org_redirect(actor, "analyses")
