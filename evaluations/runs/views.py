"""Lists of runs, their trends, and what an operator does to a run."""

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from evaluations.reviews.services import agreement_list
from evaluations.runs.again import run_regrade, run_retry
from evaluations.runs.estimates import runs_estimate
from evaluations.runs.forms import StartForm
from evaluations.runs.models import Run
from evaluations.runs.reading import run_read, runs_listed, trends
from evaluations.runs.schemas import PURPOSES, STATUSES, RunFilter
from evaluations.runs.services import need_starter, run_cancel
from evaluations.runs.starting import runs_start
from evaluations.suites.models import Suite
from evaluations.suites.reading import suite_find
from runtime.agents.models import Agent
from tenants.actors import Actor
from tenants.console import formats
from tenants.console.access import console
from tenants.console.charts import Chart, Point, line_chart
from tenants.console.links import is_htmx, org_redirect, org_url
from tenants.console.paging import paged, query_of
from tenants.schemas import Json


@console
def runs(request: HttpRequest, actor: Actor) -> HttpResponse:
    return _listing(request, actor, runs_listed(actor), "runs/list.html", {})


@console
def suite_runs(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    suite = suite_find(actor, id)
    return _listing(
        request, actor, runs_listed(actor).filter(suite=suite), "runs/of_suite.html", {"suite": suite}
    )


@console
def suite_overview(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    suite = suite_find(actor, id)
    agents = [(each[-1], len(each), _charts(actor, each)) for each in trends(actor, suite)]
    context = {"suite": suite, "agents": agents, "judges": agreement_list(suite)}
    return render(request, "runs/overview.html", context)


@console
def run_new(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    suite = suite_find(actor, id)
    need_starter(actor, suite)
    asked = {"agent_id": "", "evaluation_version": suite.shown.number, "repeats": 1} | request.GET.dict()
    form = StartForm(request.POST or asked, actor=actor, suite=suite)
    if request.method != "POST":
        return _estimated(request, actor, suite, form)
    if not form.submit(lambda data: runs_start(actor, suite, form.run_in(data))):
        return form.page(request, "runs/new.html", {"suite": suite})
    started = form.result
    return (
        org_redirect(actor, "run", started[0].id)
        if len(started) == 1
        else org_redirect(actor, "suite-runs", id)
    )


@require_POST
@console
def cancel(request: HttpRequest, actor: Actor, run_id: str) -> HttpResponse:
    return org_redirect(actor, "run", run_cancel(actor, run_read(actor, run_id)).id)


@require_POST
@console
def retry(request: HttpRequest, actor: Actor, run_id: str) -> HttpResponse:
    return org_redirect(actor, "run", run_retry(actor, run_read(actor, run_id), "failed" in request.POST).id)


@require_POST
@console
def regrade(request: HttpRequest, actor: Actor, run_id: str) -> HttpResponse:
    return org_redirect(actor, "run", run_regrade(actor, run_read(actor, run_id)).id)


def _estimated(request: HttpRequest, actor: Actor, suite: Suite, form: StartForm) -> HttpResponse:
    """Whatever would keep the run from starting shows here already."""
    form.submit(lambda data: runs_estimate(actor, suite, form.run_in(data)))
    template = "runs/start_form.html" if is_htmx(request) else "runs/new.html"
    return render(request, template, {"suite": suite, "form": form, "estimates": form.result})


def _listing(
    request: HttpRequest, actor: Actor, rows: QuerySet[Run], template: str, context: Json
) -> HttpResponse:
    if is_htmx(request):
        watched = list(rows.filter(pk__in=request.GET.getlist("watch")[:200]))
        return render(
            request, "runs/watched.html", context | {"page": watched, "waiting": _unfinished(watched)}
        )
    filters = query_of(request, RunFilter).filters()
    page = paged(request, rows.filter(**filters))
    choices = {
        "agents": Agent.visible_to(actor).order_by("name").values_list("id", "name"),
        "statuses": STATUSES,
        "purposes": PURPOSES,
    }
    return render(
        request,
        template,
        context | choices | {"page": page, "filters": filters, "waiting": _unfinished(page)},
    )


def _unfinished(page: list[Run]) -> list[Run]:
    return [run for run in page if not run.is_finished]


def _charts(actor: Actor, runs: list[Run]) -> list[Chart]:
    score, cost, latency = [], [], []
    for run in runs:
        label = f"{date_format(run.created_at, 'j M')} · v{run.agent_version}"
        url = org_url(actor, "run", run.id)
        score.append(Point(f"{label} · {run.passed_steps}/{run.completed_steps}", run.score, url))
        cost.append(Point(label, run.cost_eur and run.cost_eur / run.repeats, url))
        latency.append(Point(f"{label} · n={run.timed_steps}", run.mean_latency_ms, url))
    return [
        line_chart(_("Score"), score, formats.percent, top=1),
        line_chart(_("Cost per repeat"), cost, formats.money),
        line_chart(_("Mean latency"), latency, formats.duration),
    ]
