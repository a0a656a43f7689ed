"""Which conversations are read. Their number is fixed, so cost does not grow with traffic."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from django.db.models import F, Func, IntegerField, Model, QuerySet

from improvements.analyses.gate import Excerpt, Quote, excerpts, transcript
from improvements.detectors.base import MAX_EVIDENCE
from runtime.llm.types import Message
from runtime.turns.models import Response, Thread

SAMPLE = 150  # A share near 20% is then right to within 7 points, 19 times in 20.
EXAMPLES = 6
OPENING_MESSAGES = 3  # The first is often only a greeting.
MAX_OPENING = 400
BRIEF_MESSAGES = 12

M = TypeVar("M", bound=Model)


@dataclass
class Passage:
    """`text` is as it was stored, and only for grouping. A model gets `excerpt`, through the gate."""

    turn: Response
    text: str
    excerpt: Excerpt

    def quote(self, text: str | None = None) -> Quote:
        return Quote(self.text if text is None else text, self.excerpt)

    def in_context(self) -> Excerpt:
        """The conversation as far as this turn."""
        return self.excerpt.up_to(self.turn)

    def in_brief(self) -> Excerpt:
        """How the conversation began, with the agent's part in it."""
        return replace(self.excerpt, view=lambda messages: transcript(messages[:BRIEF_MESSAGES]))


def drawn(rows: QuerySet[M], size: int = SAMPLE) -> list[str]:
    """Ids in an order that is as good as random, and the same in the next analysis."""
    shuffled = rows.order_by(Func(F("id"), function="hashtext", output_field=IntegerField()), "id")
    return list(shuffled.values_list("id", flat=True)[:size])


def newest(turns: QuerySet[Response], size: int = MAX_EVIDENCE) -> list[Response]:
    return list(turns.order_by("-created_at")[:size])


def openings(threads: QuerySet[Thread]) -> list[Passage]:
    """A sample of conversations, each shown as what its user came for."""
    return [
        Passage(each.turns[0], " ".join(asked(each.messages)), replace(each, view=asked))
        for each in excerpts(drawn(threads)).values()
        if each.turns
    ]


def asked(messages: list[Message]) -> list[str]:
    said = [message.get("content") or "" for message in messages if message["role"] == "user"]
    return [text[:MAX_OPENING] for text in said[:OPENING_MESSAGES]]


def passages(turns: Sequence[Response], view: Callable[[list[Message]], Any] = transcript) -> list[Passage]:
    """Each turn with all that led to it. One whose conversation was erased meanwhile is left out."""
    found = excerpts(list(dict.fromkeys(turn.thread_id for turn in turns)))
    return [
        Passage(turn, turn.input, found[turn.thread_id].up_to(turn, view))
        for turn in turns
        if turn.thread_id in found
    ]


def examples(turns: Iterable[Response]) -> list[Passage]:
    """A few of these turns, each from another conversation."""
    return passages(list({turn.thread_id: turn for turn in turns}.values())[:EXAMPLES])


def said_in(sample: Iterable[Passage]) -> list[str]:
    """What people wrote in these conversations, which no draft may copy."""
    turns = (turn for passage in sample for turn in passage.excerpt.turns)
    return [text for turn in turns for text in (turn.input, turn.feedback_comment) if text]
