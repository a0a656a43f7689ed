from urllib.parse import urlsplit

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.views.decorators.http import require_POST

from improvements.pages import improvements_page
from improvements.proposals.editing import edited_change
from improvements.proposals.models import Proposal
from improvements.trials.panels import Panel
from improvements.trials.proofs import proposal_with_proofs
from improvements.trials.schemas import TrialIn
from improvements.trials.services import proof_start
from tenants.actors import Actor
from tenants.console.links import htmx_of, org_redirect
from tenants.errors import Refusal


@require_POST
@improvements_page
def proof(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    """It is sent the proposal's form, so it follows the change as it is typed."""
    proposal = proposal_with_proofs(actor, id)
    # The end of a proof may have published the proposal, which changes the rest of the page too. A person's
    # decision loads a page by itself, and an answer from here would overtake it.
    if proposal.decided_by == "auto" and request.GET.get("status", proposal.status) != proposal.status:
        filters = QueryDict(urlsplit(htmx_of(request).current_url or "").query)
        return org_redirect(actor, "proposal", id, query=filters)
    try:
        panel = Panel(actor, proposal, edited_change(proposal, request.POST), _options(request))
    except Refusal as refusal:
        panel = Panel(actor, proposal, proposal.suggested, unreadable=refusal)
    return render(request, "trials/panel.html", {"panel": panel})


@require_POST
@improvements_page
def trial_start(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    change, options = edited_change(Proposal.find(actor, id), request.POST), _options(request)
    proposal = proof_start(actor, id, options.model_copy(update={"change": change or {}}))
    return render(request, "trials/panel.html", {"panel": Panel(actor, proposal, change, options)})


def _options(request: HttpRequest) -> TrialIn:
    repeats = request.POST.get("repeats", "1")[:9]
    given = {"repeats": int(repeats) if repeats.isdecimal() else repeats}
    return TrialIn.parse(given | {"agent_id": request.POST.get("trial_agent") or None})
