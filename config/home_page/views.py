from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from config.home_page.attention import concerns, latest_runs
from config.home_page.first_use import first_steps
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
    if actor.has("evaluations"):
        context |= (
            _results(actor) if Run.visible_to(actor).filter(purpose="regular").exists() else _first_use(actor)
        )
    return render(request, "home/home.html", context)


def _results(actor: Actor) -> Json:
    statuses = list(latest_runs(actor).values_list("status", flat=True))
    return {
        "latest": latest_runs(actor)[:SHOWN],
        "judged": len(statuses),
        "passing": sum(status in ("passed", "warnings") for status in statuses),
        "unfinished": Run.visible_to(actor).filter(status__in=UNFINISHED).count(),
    }


def _first_use(actor: Actor) -> Json:
    steps = first_steps(actor)
    return {
        "steps": [(step, actor.holds(step.role)) for step in steps],
        "next_step": next(step for step in steps if not step.done),
    }
