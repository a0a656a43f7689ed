"""Errors grouped by their cause, in words that hold no personal data."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from improvements.analyses.gate import Quote
from improvements.analyses.window import Window
from improvements.grouping import cause
from improvements.sampling.samples import passages
from runtime.agents.models import Agent
from runtime.turns.models import Response

MAX_CAUSES = 10
MAX_LENGTH = 200


@dataclass
class Cause:
    """`error` is as it was stored, in the first of `turn_ids`. Only `text` may be shown."""

    error: str
    turn_ids: list[str]
    calls: int = 1
    text: str = ""


def causes_of(window: Window, agent: Agent, errors: Iterable[Cause]) -> list[Cause]:
    """The commonest first. Reading a conversation is slow, so only those that may be shown get that."""
    rough = _merged(window, agent, ((each, Quote(each.error)) for each in errors))[:MAX_CAUSES]
    turns = list(Response.objects.filter(pk__in=[each.turn_ids[0] for each in rough]))
    sources = {passage.turn.id: passage.excerpt for passage in passages(turns)}
    kept = (each for each in rough if each.turn_ids[0] in sources)
    return _merged(window, agent, ((each, Quote(each.error, sources[each.turn_ids[0]])) for each in kept))


def _merged(window: Window, agent: Agent, errors: Iterable[tuple[Cause, Quote]]) -> list[Cause]:
    merged: dict[str, Cause] = {}
    for each, quote in errors:
        # Pseudonymised first: a name is harder to spot in lower case.
        whole = cause(quote.masked(window.pseudonymiser(agent)))
        text = (whole.removeprefix("error: ") or whole)[:MAX_LENGTH]
        alike = merged.setdefault(text, replace(each, text=text, turn_ids=[], calls=0))
        alike.calls += each.calls
        alike.turn_ids += each.turn_ids
    return sorted(merged.values(), key=lambda each: -each.calls)
