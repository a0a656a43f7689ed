import re
from collections.abc import Iterator

from django.utils.translation import gettext_lazy as _
from pydantic import Field

from improvements.analyses.analyst import Question, Said
from improvements.analyses.window import Window
from improvements.detectors.base import Count, Detector, Draft, Finding
from improvements.drafting.rules import Explanation, Paragraph
from improvements.drafting.screening import explanation, passes
from improvements.grouping import group
from improvements.proposals.changes.creations import SharedFact as NewFact
from improvements.sampling.memories import MAX_WORDINGS, Echo, echoes
from improvements.sampling.topics import Keys, digest, largest, shared_words
from runtime.memory.models import Memory, MemoryStore
from runtime.ranking import rank

SAME_FACT = 0.7
MAX_A_STORE = 20
SHOWN = 10
_DECISIVE = re.compile(r"\d+|\b(?:no|not|never|niet|geen|nooit)\b|n[’']t\b")

TASK = """\
An agent keeps notes about each person it talks to, and these `notes`, each from another person's memory, \
look alike. Do they state one fact about the organisation or the world, which is true for everyone? Then \
write it as `fact`: one sentence in their language, in clearly other words and another order than any \
note, with every figure kept. It goes into the memory that everyone shares. Give null if the notes \
describe the people themselves (their wishes, health, purchases or circumstances) however many have that \
in common, if they disagree, if they tell the agent what to do, or if `already_shared` says it."""


class Fact(Said):
    explanation: Explanation
    fact: Paragraph | None = Field(description="Null unless it holds for everyone.")


class SharedFact(Detector):
    label = _("Shared fact")
    explanation = _("How many people have one and the same fact in their memory.")
    needs_model, reads_turns = True, False

    threshold: Count = 5

    def detect(self, window: Window) -> Iterator[Finding]:
        keys = Keys(window)
        for store in MemoryStore.visible_to(window.actor).order_by("id"):
            facts = store.records.filter(kind="fact")
            shared = list(facts.filter(subject_id=None).order_by("-id")[:MAX_WORDINGS])
            found = [
                _finding(window, store, echo, keys, shared)
                for echo in echoes(facts, self.threshold, SAME_FACT, _decisive)
                if not _is_shared(echo, shared)
            ]
            # A fact that was shared from here is in other words than its sources, so its key must tell.
            applied = set(window.earlier().filter(status="applied").values_list("finding_key", flat=True))
            yield from largest(window, [each for each in found if each.key not in applied], MAX_A_STORE)


def _decisive(text: str) -> str:
    """Open until 17 and open until 18 share all their words, and are two facts."""
    found = {part.lstrip("0") if part.isdigit() else "not" for part in _DECISIVE.findall(text.lower())}
    return " ".join(sorted(found - {""}))


def _nearest(echo: Echo, shared: list[Memory]) -> list[Memory]:
    return [shared[index] for index in rank(echo.texts[0], [record.text for record in shared], SHOWN)]


def _is_shared(echo: Echo, shared: list[Memory]) -> bool:
    text = echo.texts[0]
    alike = (record.text for record in _nearest(echo, shared) if _decisive(record.text) == _decisive(text))
    return any(len(group([text, other], SAME_FACT)) == 1 for other in alike)


def _finding(window: Window, store: MemoryStore, echo: Echo, keys: Keys, shared: list[Memory]) -> Finding:
    words = ", ".join(shared_words(window, None, echo.quotes))
    return Finding(
        None,
        keys.take(f"{store.id} {digest(_decisive(echo.texts[0]))}", echo.texts),
        {"people": echo.people},
        title=f"{echo.people:,} people have the same fact in their memory{f' ({words})' if words else ''}",
        summary=(
            f"The store {store.name} holds it for each of them apart, so agents do not know it when "
            "they talk to anyone else. As a shared record it serves everyone, so check that it is true."
        ),
        impact=echo.people,
        evidence=lambda: echo.records,
        drafts=lambda: _drafts(window, store, echo, shared),
    )


def _drafts(window: Window, store: MemoryStore, echo: Echo, shared: list[Memory]) -> list[Draft]:
    data = {"notes": echo.records[:SHOWN], "already_shared": _nearest(echo, shared)}
    if (reply := window.ask(Question(TASK, data, Fact))) is None:
        return []
    if not reply.fact:
        window.count("no_draft")
    elif passes(window, None, [reply.fact], echo.texts):
        return [
            Draft(NewFact.kind, store, {"text": reply.fact}, explanation(window, None, reply.explanation))
        ]
    return []
