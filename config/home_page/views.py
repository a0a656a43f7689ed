from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from config.home_page.attention import concerns, latest_runs
from config.home_page.first_use import Step, first_steps
from evaluations.runs.models import UNFINISHED, Run
from improvements.proposals.inbox import InboxFilter, inbox
from tenants.actors import Actor
from tenants.console.access import console
from tenants.schemas import Json
from tenants.usage.summary import month_totals

SHOWN = 12
PROPOSALS_SHOWN = 5


@console
def home(request: HttpRequest, actor: Actor) -> HttpResponse:
    context: Json = {"concerns": concerns(actor), "total": month_totals([actor.organisation])[0]}
    if settings.IMPROVEMENTS_ENABLED and actor.has("improvements"):
        waiting = inbox(actor, InboxFilter())
        context |= {"proposals": waiting[:PROPOSALS_SHOWN], "waiting": waiting.count()}
    if steps := first_steps(actor):
        context |= _first_use(actor, steps)
    elif actor.has("evaluations"):
        context |= _results(actor)
    return render(request, "home/home.html", context)


@require_GET
@console
def next_step(request: HttpRequest, actor: Actor) -> HttpResponse:
    """For the page on which a step ends, so that a newcomer need not go home for the next."""
    steps = first_steps(actor)
    if not steps:
        return HttpResponse(status=204)
    return render(request, "home/next_step.html", _first_use(actor, steps))


def _results(actor: Actor) -> Json:
    statuses = list(latest_runs(actor).values_list("status", flat=True))
    return {
        "latest": latest_runs(actor)[:SHOWN],
        "judged": len(statuses),
        "passing": sum(status in ("passed", "warnings") for status in statuses),
        "unfinished": Run.visible_to(actor).filter(status__in=UNFINISHED).count(),
    }


def _first_use(actor: Actor, steps: list[Step]) -> Json:
    return {
        "steps": [(step, actor.holds(step.role)) for step in steps],
        "next_step": next(step for step in steps if not step.done),
    }
