"""An agent's conversations that ended badly, in groups that have one cause."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from django.db.models import Count

from improvements.analyses.gate import Excerpt, Quote, excerpts
from improvements.analyses.window import Window
from improvements.grouping import group, stems
from improvements.sampling.causes import Cause, causes_of
from improvements.sampling.samples import Passage, asked, drawn
from improvements.sampling.topics import shared_words
from runtime.agents.models import Agent

COMPLAINTS = ("thumbs_down", "handed_over")
SAME_COMMENT = 0.5
# A topic or a tool that goes wrong less often than this is ordinary life, however large the traffic.
LEAST_RATE = 0.1
MOST = 0.8
CHANCE = 0.05  # That any of an agent's topics stands out by luck.
LEAST_CASES = 3
LEAST_STOCK = 10


@dataclass
class Case:
    """A conversation of the sample, which stands for `weight` of the window's."""

    passage: Passage
    weight: float

    @property
    def outcome(self) -> str:
        return str(self.passage.excerpt.thread.outcome)


@dataclass
class Trouble:
    """`kind` says what the cases share: a `topic`, a `comment`, or the `cause` of a `failure` or a `tool`."""

    kind: str
    cases: list[Case] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    rates: tuple[float, float] | None = None  # How often a topic ends badly, and how often the others do.
    cause: str = ""
    tool: str | None = None

    @property
    def size(self) -> int:
        return round(_weight(self.cases))

    @property
    def quotes(self) -> list[Quote]:
        return [case.passage.quote(text) for case, text in zip(self.cases, self.texts, strict=True)]

    @property
    def exact(self) -> bool:
        return all(case.weight == 1 for case in self.cases)


def troubles(window: Window, agent: Agent, least: int) -> list[Trouble]:
    totals = dict(window.threads(agent).values_list("outcome").annotate(threads=Count("*")))
    if sum(totals.values()) - totals.get("ok", 0) < least:
        return []
    cases = defaultdict(
        list, {outcome: _cases(window, agent, outcome, totals[outcome]) for outcome in totals}
    )
    commented = list(_by_comment(window, agent, cases["thumbs_down"], least))
    told = {case.passage.turn.id for each in commented for case in each.cases}
    others = [case for outcome in COMPLAINTS for case in cases[outcome] if case.passage.turn.id not in told]
    found = [
        *commented,
        *_by_topic(window, agent, others, cases["ok"] + cases["tool_error"], least),
        *_by_error(window, agent, cases["failed"] + cases["tool_error"]),
    ]
    return [each for each in found if _is_group(each, least)]


def _is_group(trouble: Trouble, least: int) -> bool:
    """In a sample one case stands for many, and is still only one."""
    return trouble.size >= least and len(trouble.cases) >= min(least, LEAST_CASES)


def _weight(cases: list[Case]) -> float:
    return sum(case.weight for case in cases)


def _cases(window: Window, agent: Agent, outcome: str, total: int) -> list[Case]:
    sample = [
        each for each in excerpts(drawn(window.threads(agent).filter(outcome=outcome))).values() if each.turns
    ]
    return [Case(_passage(each, outcome), max(total / len(sample), 1)) for each in sample]


def _passage(excerpt: Excerpt, outcome: str) -> Passage:
    turn = next((turn for turn in reversed(excerpt.turns) if turn.outcome == outcome), excerpt.turns[-1])
    return Passage(turn, " ".join(asked(excerpt.messages)), excerpt.up_to(turn))


def _by_comment(window: Window, agent: Agent, cases: list[Case], least: int) -> Iterator[Trouble]:
    said = [(case, comment) for case in cases if (comment := case.passage.turn.feedback_comment)]
    for members in group([comment for _, comment in said], SAME_COMMENT):
        trouble = Trouble(
            "comment", [said[index][0] for index in members], [said[index][1] for index in members]
        )
        if _is_group(trouble, least):
            yield replace(trouble, words=shared_words(window, agent, trouble.quotes))


def _by_topic(
    window: Window, agent: Agent, bad: list[Case], fine: list[Case], least: int
) -> Iterator[Trouble]:
    """Bad and fine conversations are grouped together, to tell a topic that goes wrong from a common one.

    A group without a word of its own is no topic: its users merely put things alike.
    """
    texts = [case.passage.text for case in bad + fine]
    groups = group(texts, ignoring=_stock_words(bad) & _stock_words(fine)) if bad else []
    groups = [members for members in groups if len(members) >= min(least, LEAST_CASES)]
    for members in groups:
        its_bad = [bad[index] for index in members if index < len(bad)]
        its_fine = [fine[index - len(bad)] for index in members if index >= len(bad)]
        trouble = Trouble("topic", its_bad, [case.passage.text for case in its_bad])
        if _is_group(trouble, least) and _stands_out(its_bad, its_fine, bad, fine, CHANCE / len(groups)):
            others = [text for index, text in enumerate(texts) if index not in members]
            if words := shared_words(window, agent, trouble.quotes, against=others):
                rest = _weight(bad) - _weight(its_bad), _weight(fine) - _weight(its_fine)
                rates = _rate(_weight(its_bad), _weight(its_fine)), _rate(*rest)
                yield replace(trouble, words=words, rates=rates if others else None)


def _stock_words(cases: list[Case]) -> set[str]:
    """What most users say, such as "my order number is". It would make all their requests look alike."""
    counts = Counter(stem for case in cases for stem in stems(case.passage.text))
    return {stem for stem, count in counts.items() if count > max(len(cases) / 2, LEAST_STOCK)}


def _rate(bad: float, fine: float) -> float:
    return round(bad / max(bad + fine, 1), 4)


def _stands_out(
    its_bad: list[Case], its_fine: list[Case], bad: list[Case], fine: list[Case], by: float
) -> bool:
    """Whether the topic goes wrong nearly always, holds nearly all that does, or else beats chance `by`."""
    unseen = max((case.weight for case in fine), default=1) - 1  # What a sample may have just missed.
    rate = _rate(_weight(its_bad), _weight(its_fine) + unseen)
    if rate < LEAST_RATE:
        return False
    if rate >= MOST or len(its_bad) >= MOST * len(bad):
        return True
    size, other_bad = len(its_bad) + len(its_fine), len(bad) - len(its_bad)
    usual = other_bad / (other_bad + len(fine) - len(its_fine))
    as_bad = range(len(its_bad), size + 1)
    return sum(math.comb(size, n) * usual**n * (1 - usual) ** (size - n) for n in as_bad) < by


def _by_error(window: Window, agent: Agent, cases: list[Case]) -> list[Trouble]:
    by_turn = {case.passage.turn.id: case for case in cases}
    errors: dict[str | None, list[Cause]] = defaultdict(list)
    for turn_id, case in by_turn.items():
        tool, error = _error(case)
        errors[tool] += [Cause(error, [turn_id])] if error else []
    found = (
        Trouble(
            "tool" if tool else "failure", [by_turn[id] for id in each.turn_ids], cause=each.text, tool=tool
        )
        for tool, its in errors.items()
        for each in causes_of(window, agent, its)
    )
    used = window.use(agent).tools
    return [each for each in found if each.size >= LEAST_RATE * used.get(each.tool or "", 0)]


def _error(case: Case) -> tuple[str | None, str | None]:
    """A tool's error counts only if no later call of that tool went well."""
    if case.outcome == "failed":
        return None, case.passage.turn.reason or "no answer"
    turns = case.passage.excerpt.turns
    unknown = {name for turn in turns for name in turn.tools_unknown}
    last = {call["name"]: call["error"] for turn in turns for call in turn.tool_calls or []}
    return next(
        ((tool, error) for tool, error in last.items() if error and tool not in unknown), (None, None)
    )
