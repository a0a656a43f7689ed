"""Storing spans. Each batch works out again the turns of the traces that it touches."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from django.db import connection, transaction
from django.db.models import F
from pydantic_core import to_json

from runtime.traffic.assembly import TracedTurn, turn_assemble
from runtime.traffic.dialects import operation_read
from runtime.traffic.intake import Agents, Rows, intake_lock, need_sender, subject_adopt, threads_known
from runtime.traffic.operations import Operation
from runtime.traffic.otlp.spans import Export
from runtime.traffic.prices import Prices
from runtime.turns.models import Response, SpanSet, Thread, Trace
from runtime.turns.records import OWN_TRACE_PREFIX, response_build, threads_refresh
from runtime.turns.work import Work
from tenants.actors import Actor
from tenants.audit.models import TURN_MADE
from tenants.audit.services import audit
from tenants.bulk import copy_in
from tenants.errors import Forbidden, Refusal, TooLarge
from tenants.ids import id_at
from tenants.schemas import Json

MAX_SPANS = 5000
MAX_TRACE_BYTES = 64 * 2**20
NO_REASON = "The trace reports an error."

_RENUMBER = """
    UPDATE runtime_response r SET position = ranked.position FROM (
        SELECT id, row_number() OVER (PARTITION BY thread_id ORDER BY created_at, id) - 1 AS position
        FROM runtime_response WHERE thread_id = ANY(%s)
    ) ranked WHERE r.id = ranked.id AND r.position <> ranked.position
"""


@dataclass
class Touched:
    """A trace that this batch adds to. `stored` is what must survive of the turn that it gave before."""

    id: str
    operations: dict[str, Operation]
    sent: int
    stored: Json | None = None
    turn: TracedTurn | None = None
    agent_id: str = ""
    response_id: str | None = None


def spans_store(actor: Actor, export: Export) -> None:
    """Spans that cannot be kept are added to `export.rejected`."""
    need_sender(actor)
    traces: dict[str, Touched] = {}
    for span in export.spans:
        if actor.organisation.tracing_enabled or not span.trace_id.startswith(OWN_TRACE_PREFIX):
            trace = traces.setdefault(span.trace_id, Touched(span.trace_id, {}, 0))
            trace.operations[span.id] = operation_read(span)
            trace.sent += 1
    if traces:
        with transaction.atomic():
            intake_lock(actor.organisation.id)
            _Batch(actor, export).store(traces)


class _Batch:
    def __init__(self, actor: Actor, export: Export) -> None:
        self.actor, self.export, self.organisation = actor, export, actor.organisation
        self.agents, self.rows, self.prices = Agents(actor), Rows(actor, "otlp"), Prices(actor.organisation)
        self.threads: dict[tuple[str, str | None], Thread] = {}
        self.unordered: set[str] = set()

    def store(self, traces: dict[str, Touched]) -> None:
        kept = [trace for trace in self._recall(traces) if self._admit(trace)]
        turns = sorted(((t.turn, t) for t in kept if t.turn), key=lambda pair: pair[0].start)
        self.threads = threads_known((t.agent_id, key) for turn, t in turns for key in _thread_keys(turn))
        placed = [(turn, trace, self._thread(turn, trace)) for turn, trace in turns]
        for turn, trace, thread in placed:
            self._build(turn, trace, thread)
        self.rows.save()
        if self.rows.new:
            audit(self.actor, TURN_MADE, self.organisation.id, turns=len(self.rows.new))
        self._tidy({trace.stored["thread_id"] for _, trace in turns if trace.stored})
        self._keep(kept)
        self.agents.withdraw(
            {t.stored["agent_id"] for _, t in turns if t.stored} - {t.agent_id for t in kept}
        )

    def _recall(self, traces: dict[str, Touched]) -> list[Touched]:
        """The traces to which the batch adds something, each with all its spans."""
        ours = {"organisation": self.organisation, "trace_id__in": traces}
        fields = (
            "trace_id",
            "id",
            "agent_id",
            "thread_id",
            "rating",
            "feedback_comment",
            "thread__external_id",
        )
        for stored in Response.objects.filter(**ours).values(*fields, agent_name=F("agent__name")):
            traces[stored["trace_id"]].stored = stored
        for trace_id, operations in SpanSet.objects.filter(**ours).values_list("trace_id", "operations"):
            earlier = {item["id"]: Operation(**item) for item in operations}
            if traces[trace_id].operations.keys() <= earlier.keys():
                traces[trace_id].operations = {}
            else:
                traces[trace_id].operations |= earlier
        return [trace for trace in traces.values() if trace.operations]

    def _admit(self, trace: Touched) -> bool:
        try:
            self._assemble(trace)
        except Refusal as refusal:
            self.export.rejected += [f"trace {trace.id}: {refusal.detail}"] * trace.sent
            return False
        return True

    def _assemble(self, trace: Touched) -> None:
        if not self.organisation.tracing_enabled:
            trace.operations = {id: item.without_text() for id, item in trace.operations.items()}
        if len(trace.operations) > MAX_SPANS or len(to_json(trace.operations)) > MAX_TRACE_BYTES:
            raise TooLarge(f"A trace may hold {MAX_SPANS} spans and {MAX_TRACE_BYTES // 2**20} MiB.")
        if trace.stored:
            trace.response_id = trace.stored["id"]
            if not self.actor.allows("agents", trace.stored["agent_name"]):
                raise Forbidden("The policy does not allow the agent of this trace.")
        turn = None if trace.id.startswith(OWN_TRACE_PREFIX) else turn_assemble(trace.operations.values())
        if turn is None:
            return
        # The span that names the agent usually comes last, so until the root is in, the name may change.
        if self.actor.allows("agents", turn.agent) or not all(o.parent_id for o in trace.operations.values()):
            trace.agent_id, trace.turn = self.agents.id_of(turn.agent), turn
        else:
            self.export.warnings.append(f"The policy does not allow the agent {turn.agent}; its spans wait.")

    def _thread(self, turn: TracedTurn, trace: Touched) -> Thread:
        subject_id = turn.subject or self.actor.subject_id
        key = None
        for key in _thread_keys(turn):
            thread = self.threads.get((trace.agent_id, key))
            if thread is None:
                break
            if thread.origin == "otlp" and (not subject_id or thread.subject_id in (None, subject_id)):
                subject_adopt(thread, subject_id)
                return thread
        else:
            key = None
        thread = self._alone(trace, subject_id) if key is None else None
        thread = thread or self.rows.thread_add(
            trace.agent_id, _moment(turn.start), external_id=key, subject_id=subject_id
        )
        return self.threads.setdefault((trace.agent_id, key), thread) if key else thread

    def _alone(self, trace: Touched, subject_id: str | None) -> Thread | None:
        """The thread that a trace without a conversation id already has to itself."""
        if not trace.stored or trace.stored["thread__external_id"]:
            return None
        thread = Thread.objects.get(pk=trace.stored["thread_id"])
        if (thread.agent_id, thread.subject_id) != (trace.agent_id, subject_id):
            thread.change(agent_id=trace.agent_id, subject_id=subject_id)
        return thread

    def _build(self, turn: TracedTurn, trace: Touched, thread: Thread) -> None:
        began, stored = _moment(turn.start), trace.stored or {}
        trace.response_id = trace.response_id or id_at(Response.prefix, began)
        fields = {name: stored[name] for name in ("rating", "feedback_comment") if stored}
        fields |= {"id": trace.response_id, "trace_id": trace.id, "created_at": began}
        if turn.error is not None:
            fields |= {"status": "failed", "reason": turn.error or NO_REASON}
        response = response_build(thread, thread.turn_count, turn.messages, **fields, **self._signals(turn))
        if stored or (not thread._state.adding and began <= thread.updated_at):
            self.unordered.add(thread.id)
        thread.turn_count += 1
        row = Trace(response_id=response.id, system=turn.system, messages=turn.messages)
        (self.rows.replacing if stored else self.rows.new).append((response, row))

    def _signals(self, turn: TracedTurn) -> Json:
        costs = [self.prices.of(model, usage) for model, usage in turn.usage]
        work = Work(turn.messages, usages=[usage for _, usage in turn.usage], costs=costs)
        return work.totals() | {"model": turn.model, "latency_ms": (turn.end - turn.start) // 10**6}

    def _tidy(self, earlier: set[str]) -> None:
        """Put turns that came out of order in their places, and drop the threads that a turn left empty."""
        if changed := self.unordered | earlier:
            with connection.cursor() as cursor:
                cursor.execute(_RENUMBER, [sorted(changed)])
            Thread.objects.filter(pk__in=earlier, responses=None).delete()
            threads_refresh(changed)

    def _keep(self, traces: list[Touched]) -> None:
        SpanSet.objects.filter(organisation=self.organisation, trace_id__in=[t.id for t in traces]).delete()
        copy_in([self._span_set(trace, trace.operations.values()) for trace in traces])

    def _span_set(self, trace: Touched, operations: Iterable[Operation]) -> SpanSet:
        documents = [item.document() for item in operations]
        return SpanSet(
            organisation_id=self.organisation.id,
            trace_id=trace.id,
            response_id=trace.response_id,
            subject_id=next(
                (item["subject"] for item in documents if "subject" in item), self.actor.subject_id
            ),
            operations=documents,
        )


def _thread_keys(turn: TracedTurn) -> list[str]:
    """A conversation is one person's, so a second person under the same id gets a thread of their own."""
    return [turn.thread, f"{turn.thread} ({turn.subject or 'traced'})"] if turn.thread else []


def _moment(nanoseconds: int) -> datetime:
    return datetime.fromtimestamp(nanoseconds / 1e9, UTC)
