from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from runtime.agents.models import Agent
from runtime.conversations.schemas import Browsing
from runtime.conversations.services import spans_shown, threads_browse, turns_shown
from runtime.turns.models import OUTCOMES, Response, Thread
from runtime.turns.schemas import FeedbackIn
from runtime.turns.services import feedback_give, trace_read
from tenants.actors import Actor
from tenants.api.paging import Paging
from tenants.console.access import console, with_toast
from tenants.console.links import org_redirect
from tenants.console.paging import paged, query_of

TURNS_A_PAGE = Paging.model_fields["limit"].default
SOURCES = {"live": _("Live"), "import": _("Import"), "otlp": "OpenTelemetry", "console": _("Console")}


@console
def conversations(request: HttpRequest, actor: Actor) -> HttpResponse:
    query = query_of(request, Browsing)
    threads = paged(request, threads_browse(actor, query).prefetch_related("agent"))
    context = {
        "page": threads,
        "query": query,
        "filtered": bool(query.filters()),
        "agents": Agent.visible_to(actor).order_by("name").values_list("id", "name"),
        "outcomes": OUTCOMES,
        "sources": SOURCES | {"runs": _("Runs")},
        "tools": sorted({tool for thread in threads for tool in thread.tools}),
    }
    return render(request, "conversations/list.html", context)


@console
def conversation(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    """`id` is a thread's, or a turn's, which leads to its place in the thread."""
    actor.need("traces")
    if id.startswith(Response.prefix):
        return _to_turn(actor, Response.find(actor, id))
    thread = Thread.find(actor, id)
    page = paged(request, thread.responses.order_by("position"))
    turns = turns_shown(actor, page)
    system = next((turn.trace.system for turn in turns if turn.trace and turn.trace.system), None)
    context = {"thread": thread, "page": page, "turns": turns, "source": SOURCES.get(thread.origin, _("Run"))}
    instructions = [{"role": "system", "content": system}] if system else []
    return render(request, "conversations/conversation.html", context | {"instructions": instructions})


def _to_turn(actor: Actor, response: Response) -> HttpResponse:
    redirect = org_redirect(actor, "conversation", response.thread_id)
    first = response.position - response.position % TURNS_A_PAGE
    redirect["Location"] += f"{f'?cursor={first - 1}' if first else ''}#{response.id}"
    return redirect


@console
def spans(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    return render(request, "conversations/spans.html", {"spans": spans_shown(trace_read(actor, id))})


@console
@require_POST
def feedback(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    given = {"rating": request.POST.get("rating"), "comment": request.POST.get("comment", "").strip() or None}
    response = feedback_give(actor, id, FeedbackIn.parse(given))
    return with_toast(
        render(request, "conversations/feedback.html", {"response": response}), gettext("Rating saved.")
    )
