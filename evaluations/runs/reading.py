"""What the pages about runs read, apart from the grid."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import F, QuerySet, Window
from django.db.models.functions import RowNumber
from django.utils import timezone
from django.utils.translation import gettext

from evaluations.checks.fields import check_line
from evaluations.reviews.services import is_reviewable
from evaluations.runs.models import DECIDED, UNFINISHED, Run, StepResult
from evaluations.runs.scoring import is_overruled
from evaluations.suites.models import NEEDS, Suite
from evaluations.suites.scenarios import SIMULATION
from runtime.llm.types import Message
from runtime.turns.engine import messages_of, stored_turns
from runtime.turns.models import Response
from tenants.actors import Actor
from tenants.errors import NotFound
from tenants.schemas import Json

PATIENCE = timedelta(seconds=10)
TREND_LENGTH = 30


def runs_listed(actor: Actor) -> QuerySet[Run]:
    actor.need(*NEEDS)
    return Run.visible_to(actor).select_related("suite", "agent")


def run_read(actor: Actor, run_id: str) -> Run:
    if run := runs_listed(actor).filter(pk=run_id).first():
        return run
    raise NotFound(gettext("There is no run %(run_id)s.") % {"run_id": run_id[:200]})


@dataclass
class Wait:
    """`busy` says whether any worker is at work."""

    length: timedelta
    busy: bool


def long_wait(run: Run) -> Wait | None:
    """The run has been without a worker for longer than it takes to pick one up."""
    now = timezone.now()
    since = run.lease_until or run.created_at
    released = run.status == "running" and run.lease_until is None
    if run.is_finished or released or now - since < PATIENCE:
        return None
    return Wait(now - since, Run.objects.filter(status__in=UNFINISHED, lease_until__gte=now).exists())


def trends(actor: Actor, suite: Suite) -> list[list[Run]]:
    """For each agent, its latest regular runs that came to a verdict, oldest first."""
    regular = Run.visible_to(actor).filter(DECIDED, suite=suite, purpose="regular")
    ranked = regular.annotate(rank=Window(RowNumber(), partition_by="agent_id", order_by=F("id").desc()))
    latest = runs_listed(actor).filter(pk__in=ranked.filter(rank__lte=TREND_LENGTH).values("id"))
    by_agent = defaultdict(list)
    for run in latest.filter(agent__deleted_at=None).order_by("agent__name", "id"):
        by_agent[run.agent_id].append(run)
    return list(by_agent.values())


@dataclass
class Exchange:
    """A step's own messages and those before it. `calls` are tool calls that no trace has kept."""

    earlier: list[Message]
    messages: list[Message]
    responses: list[Response]
    calls: list[Json]


def exchange_of(step: Json, result: StepResult | None) -> Exchange:
    stored = stored_turns([result.thread_id])[result.thread_id] if result and result.thread_id else []
    start = result.position if result else 0
    own = stored[start : None if step["id"] == SIMULATION else start + 1]
    earlier, messages = ([m for turn in turns for m in messages_of(*turn)] for turns in (stored[:start], own))
    if not own:
        said = [("user", step["input"]), ("assistant", result and result.output_text)]
        messages = [{"role": role, "content": text} for role, text in said if text]
    calls = [call for response, kept in own if not kept for call in response.tool_calls or ()]
    return Exchange(earlier, messages, [response for response, _ in own], calls)


def checks_of(step: Json, result: StepResult | None) -> list[Json]:
    """Each check in words, with its outcome if it has one."""
    if result is None:
        return [{"line": check_line(check)} for check in step["checks"]]
    return [
        graded
        | {
            "line": check_line(check),
            "reviewable": is_reviewable(result, graded),
            "overruled": is_overruled(graded),
        }
        for check, graded in zip(step["checks"], result.checks, strict=True)
    ]
