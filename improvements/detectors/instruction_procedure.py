import re
from collections.abc import Iterator

from django.utils.translation import gettext_lazy as _
from pydantic import Field

from improvements.analyses.analyst import Question, Said
from improvements.analyses.window import Window
from improvements.detectors.base import Count, Detector, Draft, Finding
from improvements.drafting.screening import passes
from improvements.drafting.skills import Slug, When, Written, adoption, created_for, creation
from improvements.drafting.wording import counted, percent, share
from improvements.proposals.models import MAIN
from improvements.sampling.topics import digest
from runtime.agents.models import Agent

MAX_INSTRUCTIONS = 60_000
# Lines, and the sentences of a long line. Joined, they are the text again.
_PIECES = re.compile(r"(?<=\n)(?=[^\n])|(?<=[^\d\W][.!?] )(?=\S)")

TASK = """\
`lines` are an agent's instructions, which it reads in full on every turn. Look for the longest run of \
lines that is one self-contained procedure of at least `least_words` words: the steps for one particular \
task, which most conversations do not need. It will move, word for word, into a skill that the agent \
loads when that task comes up. Its role, its tone, and any rule about safety, privacy or identity that \
holds in every conversation must stay where they are. Give the numbers of the `first` and the `last` \
line, with its heading, or null if there is no such procedure."""


class Span(Said):
    first: int
    last: int
    name: Slug
    description: When


class Choice(Said):
    procedure: Span | None = Field(description="Null if nothing should move.")


class InstructionProcedure(Detector):
    label = _("Procedure in the instructions")
    explanation = _("How many words of an agent's instructions are one procedure that could be a skill.")
    needs_model, reads_turns = True, False

    enabled: bool = False
    threshold: Count = 150

    def detect(self, window: Window) -> Iterator[Finding]:
        for agent in window.agents:
            text = agent.content["instructions"] or ""
            if not agent.content["model"] or len(text.split()) <= self.threshold:
                continue
            if agent.source_id or len(text) > MAX_INSTRUCTIONS:
                window.count("not_rewritable")
            elif finding := self._found(window, agent, _PIECES.split(text)):
                yield finding

    def _found(self, window: Window, agent: Agent, lines: list[str]) -> Finding | None:
        span = _chosen_before(window, agent) or self._chosen(window, agent, lines)
        if span is None:
            return None
        words = len("".join(lines[span.first - 1 : span.last]).split())
        inside = 1 <= span.first <= span.last <= len(lines) and span.last - span.first + 1 < len(lines)
        if not inside or words < self.threshold:
            window.count("no_procedure")
            return None
        return _finding(window, agent, lines, span, words)

    def _chosen(self, window: Window, agent: Agent, lines: list[str]) -> Span | None:
        numbered = [{"number": number, "text": line.strip()} for number, line in enumerate(lines, 1)]
        reply = window.ask(Question(TASK, {"least_words": self.threshold, "lines": numbered}, Choice, agent))
        if reply and reply.procedure is None:
            window.count("no_procedure")
        span = reply.procedure if reply else None
        return (
            span if span and passes(window, agent, [span.name.replace("-", " "), span.description]) else None
        )


def _chosen_before(window: Window, agent: Agent) -> Span | None:
    """The same instructions get the same answer, at no cost."""
    figures = (
        window.earlier().filter(agent=agent, part=MAIN).order_by("-id").values_list("figures", flat=True)
    )
    known = (each for each in figures if each["instructions"] == digest(agent.content["instructions"]))
    return next((Span.model_validate(each["procedure"]) for each in known), None)


def _finding(window: Window, agent: Agent, lines: list[str], span: Span, words: int) -> Finding:
    text, turns = agent.content["instructions"], window.turn_count(agent)
    part, key = share(words, len(text.split())), digest("".join(lines[span.first - 1 : span.last]).strip())
    sent = f" They went to the model in each of {counted(turns, 'turn')}, needed or not." if turns else ""
    return Finding(
        agent,
        key,
        {"skill": span.name, "words": words, "share": part, "turns": turns}
        | {"procedure": span.model_dump(), "instructions": digest(text)},
        title=f"A procedure in {agent.name}'s instructions could be the skill {span.name}",
        summary=(
            f"{counted(words, 'word')}, {percent(part)} of its instructions, describe one task.{sent} "
            "As a skill they are read only when that task comes up."
        ),
        impact=turns * part,
        drafts=lambda: _drafts(window, agent, lines, span, key),
    )


def _drafts(window: Window, agent: Agent, lines: list[str], span: Span, key: str) -> list[Draft]:
    """The words move by position, so that no model can lose or change one of them."""
    before, moved, after = lines[: span.first - 1], lines[span.first - 1 : span.last], lines[span.last :]
    made = created_for(window, agent, key)
    name = made.name if made else span.name
    pointer = f"Load the skill {name} first when this applies: {span.description}"
    kept = "\n\n".join(filter(None, ["".join(before).rstrip(), pointer, "".join(after).strip()]))
    why = "The procedure leaves its instructions, and one line says when to load it. All else stays as it is."
    shortened = adoption(agent, name, why, instructions=kept)
    skill = Written.model_construct(name=name, description=span.description, body="".join(moved))
    return (
        [shortened]
        if made
        else [creation(skill, "Its text is that of the instructions, unchanged."), shortened]
    )
