from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.text import normalize_newlines
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from evaluations.reviews.schemas import ReviewIn
from evaluations.reviews.services import check_review
from evaluations.runs.reading import run_read
from evaluations.runs.run_page import cell_context, step_context
from tenants.actors import Actor
from tenants.console.access import console
from tenants.console.links import is_htmx, org_redirect
from tenants.errors import Invalid, NotFound


@require_POST
@console
def review(request: HttpRequest, actor: Actor, run_id: str, result_id: int, check: int) -> HttpResponse:
    """Answers with the step again, and on the page of the run with the cell and figures that changed."""
    run = run_read(actor, run_id)
    result = run.results.filter(pk=result_id).first()
    if result is None:
        raise NotFound(_("The run has no such result, or its results have expired."))
    where = {"scenario_id": result.scenario_id, "step_id": result.step_id, "repeat": result.repeat}
    note, step = normalize_newlines(request.POST.get("note", "")), (result.place + 1, result.position + 1)
    template = "runs/drawer.html" if is_htmx(request) else "runs/step_page.html"
    try:
        check_review(
            actor,
            run,
            ReviewIn.parse(where | {"check": check, "outcome": request.POST.get("outcome"), "note": note}),
        )
    except Invalid as refusal:
        refused = {"refused": {"check": check, "note": note, "error": refusal.errors[0][1]}}
        return render(request, template, step_context(actor, run, *step, result.repeat) | refused, status=422)
    if not is_htmx(request):
        response = org_redirect(actor, "run-step", run.id, *step)
        response["Location"] += f"?repeat={result.repeat}"
        return response
    run = run_read(actor, run_id)
    changed = cell_context(run, result.place, result.position)
    return render(request, template, step_context(actor, run, *step, result.repeat) | changed)
