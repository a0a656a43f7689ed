from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from django.utils.translation import gettext_lazy as _
from pydantic import Field

from improvements.analyses.analyst import Question, Said
from improvements.analyses.window import Window
from improvements.detectors.base import MAX_EVIDENCE, Count, Detector, Draft, Finding
from improvements.drafting.abilities import tools_shown
from improvements.drafting.rules import Explanation
from improvements.drafting.screening import explanation
from improvements.drafting.skills import HOW_TO_WRITE, Written, adoption, created_for, creation, is_fit
from improvements.drafting.wording import counted, listed, share
from improvements.sampling.samples import examples, said_in
from improvements.sampling.topics import digest, largest
from runtime.agents.models import Agent
from runtime.tools.schemas import BUILT_IN, LOAD_SKILL
from runtime.turns.models import Response

SHORTEST, LONGEST = 3, 6
# A sequence recurs in an agent from this many of its conversations, and this share of them.
LEAST_COUNT, LEAST_SHARE = 3, 0.05
MAX_PATHS, MAX_CALLS, MAX_PROCEDURES = 5000, 64, 5

# Only conversations that went well are worth teaching, and one that loaded a skill has its procedure.
_PATHS = rf"""
    SELECT path, count(*), max(last_turn)
    FROM (SELECT string_agg(array_to_string(tools_called, E'\n'), E'\n' ORDER BY position) AS path,
                 (array_agg(id ORDER BY position DESC))[1] AS last_turn
          FROM turns WHERE tools_called <> '{{}}' AND thread_id IN (
              SELECT id FROM threads
              WHERE outcome = 'ok' AND cardinality(tools) >= {SHORTEST} AND %(load)s <> ALL(tools))
          GROUP BY thread_id) AS conversations
    GROUP BY 1 ORDER BY 2 DESC, 3 DESC LIMIT {MAX_PATHS}
"""

TASK = """\
Several agents each work out the same `sequence` of tool calls on their own, as in these `conversations`. \
If the calls are the steps of one task, write that procedure as a `skill`: when it applies, each tool by \
its name, what to take from one result into the next call, and what to check or ask in between. If they \
merely happen to follow each other, give null."""

Steps = tuple[str, ...]


class Procedure(Said):
    explanation: Explanation
    skill: Written | None = Field(description="Null if the calls are not one procedure.")


@dataclass
class Seen:
    """By agent: in how many conversations a sequence recurs, and the last turns of some of them."""

    counts: dict[Agent, int] = field(default_factory=dict)
    turn_ids: list[str] = field(default_factory=list)


class SharedProcedure(Detector):
    label = _("Shared procedure")
    explanation = _("How many agents keep making the same sequence of tool calls without a skill for it.")
    needs_tracing = needs_model = True

    enabled: bool = False
    threshold: Count = 2

    def detect(self, window: Window) -> Iterator[Finding]:
        seen: dict[Steps, Seen] = defaultdict(Seen)
        for agent in window.busy_agents:
            if agent.content["model"] and len(window.use(agent).tools) >= SHORTEST:
                _note(window, agent, seen)
        found = []
        for sequence in _distinct(window, seen, self.threshold):
            if len(seen[sequence].counts) >= self.threshold:
                found.append(_finding(window, sequence, seen[sequence]))
            else:
                window.count("too_few_agents")
        yield from largest(window, found, MAX_PROCEDURES)


def _note(window: Window, agent: Agent, seen: dict[Steps, Seen]) -> None:
    counts: Counter[Steps] = Counter()
    turn_ids = defaultdict(list)
    for path, conversations, turn_id in window.rows(_PATHS, agent, load=LOAD_SKILL):
        for sequence in _sequences(path.split("\n")):
            counts[sequence] += conversations
            turn_ids[sequence].append(turn_id)
    least = max(LEAST_COUNT, LEAST_SHARE * window.use(agent).conversations)
    for sequence, count in counts.items():
        if count >= least:
            seen[sequence].counts[agent] = count
            seen[sequence].turn_ids += turn_ids[sequence][:MAX_EVIDENCE]


def _sequences(calls: list[str]) -> set[Steps]:
    """Calling one tool several times in a row is one step."""
    steps = [name for name, _ in groupby(name for name in calls if name not in BUILT_IN)][:MAX_CALLS]
    runs = (
        steps[at : at + size] for size in range(SHORTEST, LONGEST + 1) for at in range(len(steps) - size + 1)
    )
    return {tuple(run) for run in runs if len(set(run)) >= SHORTEST}


def _distinct(window: Window, seen: dict[Steps, Seen], least: int) -> Iterator[Steps]:
    """Of sequences that overlap, one: that which was proposed before, or else the one that covers most."""
    known = set(window.earlier().values_list("finding_key", flat=True))

    def merit(sequence: Steps) -> tuple[object, ...]:
        counts = seen[sequence].counts
        return len(counts) >= least, _key(sequence) in known, len(sequence) * sum(counts.values()), sequence

    taken: set[tuple[str, str]] = set()
    for sequence in sorted(seen, key=merit, reverse=True):
        if taken.isdisjoint(pairwise(sequence)):
            taken.update(pairwise(sequence))
            yield sequence


def _key(sequence: Steps) -> str:
    return digest("\n".join(sequence))


def _finding(window: Window, sequence: Steps, seen: Seen) -> Finding:
    count, total = sum(seen.counts.values()), sum(window.use(agent).conversations for agent in seen.counts)
    turns = Response.objects.filter(pk__in=seen.turn_ids).order_by("-created_at")
    return Finding(
        None,
        _key(sequence),
        {"tools": list(sequence), "agents": len(seen.counts), "conversations": count}
        | {"share": share(count, total), "turns": total},
        title=f"{counted(len(seen.counts), 'agent')} each work out {' → '.join(sequence)}",
        summary=(
            f"{listed([agent.name for agent in seen.counts])} made these calls in this order in {count:,} of "
            f"{counted(total, 'conversation')}, without a skill. One skill makes them do it the same way, "
            "and gives you one place to change it."
        ),
        impact=count,
        evidence=lambda: list(turns),
        drafts=lambda: [] if created_for(window, None, _key(sequence)) else _drafts(window, sequence, seen),
    )


def _drafts(window: Window, sequence: Steps, seen: Seen) -> list[Draft]:
    first = next(iter(seen.counts))
    sample = examples(Response.objects.filter(pk__in=seen.turn_ids).order_by("id"))
    data = {
        "sequence": tools_shown(window, list(sequence), ("description", "parameters")),
        "conversations": [passage.excerpt for passage in sample],
    }
    if (reply := window.ask(Question(TASK + HOW_TO_WRITE, data, Procedure, first))) is None:
        return []
    if reply.skill is None:
        window.count("no_procedure")
    elif is_fit(window, first, reply.skill, said_in(sample)):
        steps = " → ".join(sequence)
        adoptions = [
            adoption(
                agent, reply.skill.name, f"It made the calls {steps} in {counted(count, 'conversation')}."
            )
            for agent, count in seen.counts.items()
        ]
        return [creation(reply.skill, explanation(window, first, reply.explanation)), *adoptions]
    return []
