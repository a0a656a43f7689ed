from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from django.db import connection, transaction
from django.db.models import Q, QuerySet

from runtime.conversations.schemas import Browsing
from runtime.llm.types import Message
from runtime.placeholders import as_text
from runtime.traffic.operations import Operation
from runtime.traffic.tree import Tree
from runtime.turns.engine import messages_of
from runtime.turns.models import Response, SpanSet, Thread, Trace
from tenants.actors import Actor
from tenants.ids import first_id
from tenants.schemas import Json

MAX_INDENT = 8
COMMON = 2000  # Threads.


def threads_browse(actor: Actor, query: Browsing) -> QuerySet[Thread]:
    """The steps of runs show only when they are asked for."""
    actor.need("traces")
    lookups = {
        "agent_id": query.agent,
        "outcome": query.outcome,
        "subject_id": query.person,
        "origin": query.source != "runs" and query.source,
        "id__gte": query.since and _first_of(query.since),
        "id__lt": query.until and _first_of(query.until + timedelta(days=1)),
    }
    threads = Thread.visible_to(actor).filter(run_id__isnull=query.source != "runs").defer("metadata")
    threads = threads.filter(**{lookup: value for lookup, value in lookups.items() if value})
    return threads.filter(_using(query.tool)) if query.tool else threads


@transaction.atomic
def _using(tool: str) -> Q:
    """PostgreSQL takes any tool to be common, and would read every thread to fill a page with a rare one."""
    using = Q(tools__contains=[tool])
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL enable_seqscan = off")
    ids = list(Thread.objects.filter(using).values_list("id", flat=True)[:COMMON])
    return using if len(ids) == COMMON else Q(pk__in=ids)


def _first_of(day: date) -> str:
    return first_id(Thread.prefix, datetime.combine(day, time(), UTC))


@dataclass
class ShownTurn:
    response: Response
    trace: Trace | None
    has_spans: bool

    @property
    def exchange(self) -> list[Message]:
        if self.trace is None:
            return messages_of(self.response, None)
        return [*self.trace.details.get("opening", ()), *self.trace.messages]

    @property
    def other_calls(self) -> list[Json]:
        """Calls that the messages do not show: tracing was off, or an external agent only reported them."""
        shown = any(message.get("tool_calls") for message in self.exchange)
        return [] if shown else self.response.tool_calls or []


def turns_shown(actor: Actor, responses: list[Response]) -> list[ShownTurn]:
    traces = Trace.objects.in_bulk([response.id for response in responses])
    spans = SpanSet.objects.filter(
        organisation=actor.organisation, trace_id__in=[r.trace_id for r in responses if r.id in traces]
    )
    spanned = set(spans.values_list("trace_id", flat=True))
    return [ShownTurn(r, traces.get(r.id), r.trace_id in spanned) for r in responses]


@dataclass
class ShownSpan:
    """`offset` and `width` are percentages of the trace's duration."""

    operation: Operation
    indent: int
    offset: float
    width: float

    @property
    def milliseconds(self) -> float:
        return (self.operation.end - self.operation.start) / 1e6

    @property
    def exchange(self) -> list[Message]:
        return self.operation.input + self.operation.output

    @property
    def attributes(self) -> list[tuple[str, str]]:
        return [(key, as_text(value)) for key, value in self.operation.attributes.items()]


def spans_shown(trace: Trace) -> list[ShownSpan]:
    tree = Tree(Operation(**item) for item in trace.spans)
    start = min((item.start for item in tree.walk), default=0)
    percent = max(max((item.end for item in tree.walk), default=0) - start, 1) / 100
    return [
        ShownSpan(
            item,
            min(tree.depths[item.id], MAX_INDENT),
            min((item.start - start) / percent, 99),
            max((item.end - item.start) / percent, 1),
        )
        for item in tree.walk
    ]
