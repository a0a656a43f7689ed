"""Storing imported conversations, a batch of lines at a time."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models.functions import Left
from django.utils import timezone

from runtime.traffic.conversations import Conversation, conversation_read
from runtime.traffic.intake import Agents, Rows, intake_lock, need_sender, subject_adopt, threads_known
from runtime.traffic.lines import batches_read, is_blank
from runtime.traffic.schemas import ImportReport
from runtime.turns.models import Response, Thread, Trace
from runtime.turns.records import response_build, tool_calls_in
from tenants.actors import Actor
from tenants.audit.services import audit
from tenants.columns import without_nul
from tenants.errors import Conflict, Refusal
from tenants.ids import id_at
from tenants.schemas import Json

IMPORTED = "conversations.imported"
KEPT = ("id", "created_at", "rating", "feedback_comment")
# A line under a stored id must begin as that conversation does: so many user messages, to this length.
COMPARED_TURNS, COMPARED_LENGTH = 20, 200


def conversations_import(actor: Actor, chunks: Iterable[bytes]) -> ImportReport:
    """Each batch commits on its own, so what came before a broken connection stays."""
    need_sender(actor)
    importer = Importer(actor, ImportReport())
    try:
        for first, lines in batches_read(chunks):
            importer.take(first, lines)
    finally:
        if importer.report.imported:
            audit(actor, IMPORTED, actor.organisation.id, conversations=importer.report.imported)
    return importer.report


class Importer:
    def __init__(self, actor: Actor, report: ImportReport) -> None:
        self.actor, self.report, self.agents = actor, report, Agents(actor)
        self._refused: list[tuple[int, str]] = []

    def take(self, first: int, lines: list[bytes]) -> None:
        waiting = self._read(first, lines)
        while waiting:
            with transaction.atomic():
                intake_lock(self.actor.organisation.id)
                waiting = self._store(waiting)
        for number, message in sorted(self._refused):
            self.report.refuse(number, message)
        self._refused.clear()

    def _read(self, first: int, lines: list[bytes]) -> list[tuple[int, Conversation]]:
        read = []
        for number, line in enumerate(lines, first):
            try:
                if not is_blank(line):
                    conversation = conversation_read(line)
                    conversation.line.subject_id = conversation.line.subject_id or self.actor.subject_id
                    read.append((number, conversation))
            except Refusal as refusal:
                self._refused.append((number, refusal.detail))
        return read

    def _store(self, waiting: list[tuple[int, Conversation]]) -> list[tuple[int, Conversation]]:
        """Returns the lines that repeat an id of this batch: they must see the first one stored."""
        keyed: dict[tuple[str, str], tuple[int, Conversation]] = {}
        repeats = []
        for entry in waiting:
            if (key := self._key(*entry)) and keyed.setdefault(key, entry) is not entry:
                repeats.append(entry)
        known, rows = threads_known(keyed), Rows(self.actor, "import")
        questions = _questions_of(known.values())
        for key, (number, conversation) in keyed.items():
            try:
                if thread := known.get(key):
                    _need_same(thread, questions[thread.id], conversation)
                changed = _grow(rows, thread, conversation) if thread else _add(rows, key[0], conversation)
            except Conflict as refusal:
                self._refused.append((number, refusal.detail))
            else:
                self.report.imported += changed
                self.report.skipped += not changed
        rows.save()
        return repeats

    def _key(self, number: int, conversation: Conversation) -> tuple[str, str] | None:
        try:
            return self.agents.id_of(conversation.line.agent), conversation.line.id
        except Refusal as refusal:
            self._refused.append((number, f"agent: {refusal.detail}"))
            return None


def _add(rows: Rows, agent_id: str, conversation: Conversation) -> bool:
    line = conversation.line
    thread = rows.thread_add(
        agent_id,
        line.started_at or timezone.now(),
        external_id=line.id,
        subject_id=line.subject_id,
        metadata=line.model_extra,
        imported_messages=len(line.messages),
    )
    _append(rows, thread, conversation, thread.created_at)
    return True


def _questions_of(threads: Iterable[Thread]) -> dict[str, list[str]]:
    questions: dict[str, list[str]] = {thread.id: [] for thread in threads}
    turns = Response.objects.filter(thread__in=questions, position__lt=COMPARED_TURNS).order_by("position")
    for thread_id, text in turns.values_list("thread_id", Left("input", COMPARED_LENGTH)):
        questions[thread_id].append(text)
    return questions


def _need_same(thread: Thread, questions: list[str], conversation: Conversation) -> None:
    """Exports often number their conversations from 1, and two must not be spliced into one."""
    subject_id = conversation.line.subject_id
    if thread.origin != "import":
        raise Conflict("id: This conversation already came in over OTLP.")
    if subject_id and thread.subject_id not in (None, subject_id):
        raise Conflict("subject_id: This conversation is stored for another person.")
    for number, (stored, turn) in enumerate(zip(questions, conversation.turns, strict=False), 1):
        if stored != without_nul(turn[0]["content"][:COMPARED_LENGTH]):
            raise Conflict(
                f"id: Another conversation is stored under this id: user message {number} differs. "
                "Give each conversation of an agent its own id, and send it from its start."
            )


def _grow(rows: Rows, thread: Thread, conversation: Conversation) -> bool:
    """Add the new turns, finish the one that was last, and take a rating where there was none."""
    line, last = conversation.line, thread.turn_count - 1
    adopted = subject_adopt(thread, line.subject_id)
    if len(line.messages) < thread.imported_messages or len(conversation.turns) <= last:
        return adopted
    grown, rated = len(line.messages) > thread.imported_messages, conversation.rated
    revisited = thread.responses.filter(position__in=[last] * grown + ([] if rated is None else [rated]))
    stale = [
        kept
        for kept in revisited.values("position", *KEPT)
        if (grown and kept["position"] == last) or not kept["rating"]
    ]
    rows.replacing += [_turn(thread, conversation, kept.pop("position"), kept) for kept in stale]
    if grown:
        thread.change(imported_messages=len(line.messages), metadata=line.model_extra)
        _append(rows, thread, conversation, line.started_at or timezone.now())
    return adopted or grown or bool(stale)


def _append(rows: Rows, thread: Thread, conversation: Conversation, began: datetime) -> None:
    """A line has no time for each turn. A millisecond apart, they keep their order in any list."""
    for position in range(thread.turn_count, len(conversation.turns)):
        at = began + timedelta(milliseconds=position)
        rows.new.append(
            _turn(thread, conversation, position, {"id": id_at(Response.prefix, at), "created_at": at})
        )


def _turn(thread: Thread, conversation: Conversation, position: int, fields: Json) -> tuple[Response, Trace]:
    messages, feedback = conversation.turns[position], conversation.line.feedback
    if feedback and position == conversation.rated and not fields.get("rating"):
        fields |= {"rating": feedback.rating, "feedback_comment": feedback.comment}
    trace = Trace(response_id=fields["id"], messages=messages)
    if position == 0:
        trace.system = "\n\n".join(conversation.system) or None
        trace.details = {"opening": conversation.opening} if conversation.opening else {}
        fields["tool_calls"] = tool_calls_in(conversation.opening + messages)
    return response_build(thread, position, messages, **fields), trace
