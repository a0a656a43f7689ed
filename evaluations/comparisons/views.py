from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils.translation import gettext as _
from pydantic import Field

from evaluations.comparisons.pairing import PairedStep, steps_pair
from evaluations.comparisons.reading import ORDER, baselines_for, kind_of, side_by_side, usual_baseline
from evaluations.comparisons.services import comparison_of
from evaluations.comparisons.statistics import MARGIN
from evaluations.runs.models import Run
from evaluations.runs.reading import run_read
from tenants.actors import Actor
from tenants.console.access import console
from tenants.console.links import org_redirect, org_url
from tenants.console.paging import query_of
from tenants.schemas import Json, Query, Ref

PAGE = 20


class Choice(Query):
    baseline: Ref | None = None
    points: float = Field(MARGIN * 100, gt=0, lt=100)
    show: str | None = None


@console
def compare(request: HttpRequest, actor: Actor, run_id: str) -> HttpResponse:
    candidate, choice = run_read(actor, run_id), query_of(request, Choice)
    offered = baselines_for(actor, candidate)
    baseline = run_read(actor, choice.baseline) if choice.baseline else usual_baseline(actor, candidate)
    context = {"run": candidate, "baseline": baseline, "choice": choice, "offered": offered}
    if baseline:
        context["offered"] = offered if baseline in offered else [*offered, baseline]
        context |= _compared(request, baseline, candidate, choice)
    return render(request, "comparisons/comparison.html", context)


@console
def ticked(request: HttpRequest, actor: Actor) -> HttpResponse:
    """From a list of runs. The older of the two is the baseline."""
    runs = [run_read(actor, run_id) for run_id in sorted(request.GET.getlist("run"), reverse=True)[:2]]
    if not runs:
        messages.info(request, _("Tick the two runs that you want to compare."))
        return org_redirect(actor, "runs")
    baseline = f"?baseline={runs[1].id}" if runs[1:] else ""
    return HttpResponseRedirect(org_url(actor, "run-compare", runs[0].id) + baseline)


def _compared(request: HttpRequest, baseline: Run, candidate: Run, choice: Choice) -> Json:
    steps = steps_pair(baseline, candidate)
    comparison = comparison_of(baseline, candidate, steps, choice.points / 100)
    by_kind: dict[str, list[PairedStep]] = {kind: [] for kind in ORDER}
    for step in steps:
        by_kind[kind_of(step)].append(step)
    wanted = [choice.show] if choice.show in ORDER else ORDER[:-1]
    shown = [step for kind in wanted for step in by_kind[kind]]
    page = Paginator(shown, PAGE).get_page(request.GET.get("page"))
    return {
        "comparison": comparison,
        "both": [(_("Baseline"), baseline), (_("Candidate"), candidate)],
        "counts": [(kind, len(each)) for kind, each in by_kind.items() if each],
        "changed": len(steps) - len(by_kind["same"]),
        "page": page,
        "pairs": side_by_side(list(page)),
    }
