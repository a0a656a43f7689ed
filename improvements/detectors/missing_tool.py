from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from django.db.models import Count, Q
from django.utils.translation import gettext_lazy as _
from pydantic import Field, StringConstraints

from improvements.analyses.analyst import Question, Said
from improvements.analyses.gate import Authored, transcript
from improvements.analyses.window import Window
from improvements.detectors.base import Detector, Draft, Finding, Share
from improvements.drafting.abilities import hides_its_calls, tool_names, tools_shown
from improvements.drafting.rules import Explanation, Paragraph, figures_only
from improvements.drafting.screening import explanation, passes
from improvements.drafting.wording import counted, percent, share
from improvements.grouping import group
from improvements.proposals.changes.creations import ConnectorRequest
from improvements.proposals.changes.revisions import AgentChange
from improvements.sampling.labels import Labelled, keep_sampled, labelled
from improvements.sampling.samples import EXAMPLES, MAX_OPENING, SAMPLE, Passage, drawn, newest, passages
from improvements.sampling.topics import shared_words
from runtime.agents.models import Agent
from runtime.llm.types import Message
from runtime.ranking import rank
from runtime.tools.models import Tool
from runtime.tools.schemas import SEARCH_TOOLS
from runtime.turns.models import Response
from tenants.schemas import Json

KEY = "missing"
SHORTLIST = 5
# A search that a later one in the same turn made good was not in vain.
IN_VAIN = Q(empty_searches__gt=0) & (Q(tools_found=[]) | Q(tools_found=None)) | ~Q(tools_unknown=[])

LABEL = """\
Each item is one turn of an agent that has `tools`, and no others. Did the user ask it to do or look up \
something in another system that belongs to its work, and that none of its tools can do? Then `label` is \
that act in two to four words, such as "cancel a subscription". Give null for anything else: small talk, \
a question that needs no tool, an act that one of its tools covers or that its instructions forbid, or a \
request that has nothing to do with its work."""
TASK = """\
In each of these conversations the agent needed a tool that it does not have; `need` holds the words that \
they share. `candidates` are tools that the organisation already has. If one of them does exactly what \
was needed, give its name as `tool`; one that is merely related will not do. Otherwise give null, and \
write in `request` what a developer should build: what the tool does, what it takes and what it returns."""


class Remedy(Said):
    explanation: Explanation
    tool: Annotated[str, StringConstraints(max_length=200)] | None
    request: Paragraph | None = Field(description="Null if a candidate does it, or if no tool would help.")


@dataclass
class Lack:
    """Of `total` turns, `signalled` showed it themselves. `sample` was drawn from the others."""

    total: int
    signalled: int
    sample: Labelled | None

    @property
    def unsignalled(self) -> float:
        return (self.total - self.signalled) * self.sample.share if self.sample else 0

    @property
    def turns(self) -> float:
        return self.signalled + self.unsignalled


class MissingTool(Detector):
    label = _("Missing tool")
    explanation = _("The share of turns in which an agent needed a tool that it does not have.")

    threshold: Share = 0.2

    def detect(self, window: Window) -> Iterator[Finding]:
        signalled = dict(window.turns().filter(IN_VAIN).values_list("agent").annotate(turns=Count("*")))
        for agent in window.busy_agents:
            lack = Lack(window.turn_count(agent), signalled.get(agent.id, 0), _sample(window, agent))
            yield _finding(window, agent, lack, fires=lack.turns / lack.total >= self.threshold)


def _sample(window: Window, agent: Agent) -> Labelled | None:
    tools = tool_names(window, agent)
    if not window.reads or (not tools and hides_its_calls(window, agent)):
        keep_sampled(window, agent)
        return None
    turns = list(Response.objects.filter(pk__in=drawn(window.turns(agent).exclude(IN_VAIN))).order_by("id"))
    sample = passages(turns, _last_turn)
    for passage in sample:  # "Yes, please" is alike only where the agent went on alike.
        passage.text = f"{passage.text[:MAX_OPENING]} {passage.turn.output_text[:MAX_OPENING]}"
    context = {"agent": Authored(agent), "tools": tools_shown(window, tools)}
    return labelled(window, agent, LABEL, context, sample) if sample else None


def _last_turn(messages: list[Message]) -> list[Json]:
    start = max((index for index, message in enumerate(messages) if message["role"] == "user"), default=0)
    shown = transcript([message for message in messages[start:] if message["role"] != "tool"])
    return [each | {"text": each["text"][:MAX_OPENING]} if "text" in each else each for each in shown]


def _finding(window: Window, agent: Agent, lack: Lack, *, fires: bool) -> Finding:
    figures = {"share": share(lack.turns, lack.total), "turns": lack.total, "turns_in_vain": lack.signalled}
    in_vain = window.turns(agent).filter(IN_VAIN)
    return Finding(
        agent,
        KEY,
        figures | ({"sampled": lack.sample.read} if lack.sample else {}),
        fires,
        title=f"{agent.name} lacks a tool in {percent(figures['share'])} of its turns",
        summary=" ".join(_told(lack)),
        impact=lack.turns,
        evidence=lambda: newest(in_vain) + [passage.turn for passage, _label in _flagged(lack)],
        drafts=lambda: [_draft(window, agent, lack) if window.reads else figures_only(agent)],
    )


def _told(lack: Lack) -> Iterator[str]:
    about = "about " if lack.unsignalled else ""
    yield f"In {about}{round(lack.turns):,} of {counted(lack.total, 'turn')} it could not do what was asked."
    if lack.signalled:
        yield f"In {lack.signalled:,} it searched for a tool in vain, or called one that it does not have."
    if lack.sample and lack.sample.flagged:
        yield (
            f"In {len(lack.sample.flagged)} of {lack.sample.read} {'other ' if lack.signalled else ''}turns "
            "that a model read, the user asked for something that none of its tools can do."
        )


def _flagged(lack: Lack) -> list[tuple[Passage, str]]:
    return lack.sample.flagged if lack.sample else []


def _commonest_need(window: Window, agent: Agent, lack: Lack) -> list[tuple[Passage, str]]:
    in_vain = passages(newest(window.turns(agent).filter(IN_VAIN), SAMPLE))
    needs = [(passage, _sought(passage.turn)) for passage in in_vain] + _flagged(lack)
    weights = [lack.signalled / len(in_vain) for _ in in_vain]
    weights += [lack.unsignalled / len(_flagged(lack)) for _ in _flagged(lack)]
    groups = group([words for _, words in needs])
    heaviest = max(groups, key=lambda members: sum(weights[index] for index in members), default=[])
    return [needs[index] for index in heaviest]


def _sought(turn: Response) -> str:
    searches = [call["arguments"] for call in turn.tool_calls or [] if call["name"] == SEARCH_TOOLS]
    queries = [str(each.get("query", "")) for each in searches if isinstance(each, dict)]
    return " ".join([*turn.tools_unknown, *queries]).replace("_", " ") or turn.input


def _draft(window: Window, agent: Agent, lack: Lack) -> Draft:
    """Only a tool that fits what most of the turns sought can be added, so one message cannot choose it."""
    need = _commonest_need(window, agent, lack)
    words = shared_words(window, agent, [passage.quote(sought) for passage, sought in need], limit=8)
    spare = list(
        Tool.visible_to(window.actor).filter(withdrawn=False).exclude(name__in=agent.content["tools"])
    )
    fitting = rank(" ".join(words), [f"{tool.name} {tool.description}" for tool in spare], SHORTLIST)
    candidates = [spare[index].name for index in fitting]
    data = {
        "agent": Authored(agent),
        "need": words,
        "candidates": tools_shown(window, candidates),
        "conversations": [passage.in_context() for passage, _ in need[:EXAMPLES]],
    }
    if (reply := window.ask(Question(TASK, data, Remedy, agent))) is None:
        return figures_only(agent)
    rationale = explanation(window, agent, reply.explanation)
    if reply.tool in candidates:
        return Draft(AgentChange.kind, agent, {"add_tools": [reply.tool]}, rationale)
    if not reply.request:
        window.count("no_draft")
    elif passes(window, agent, [reply.request], placeholders=True):
        return Draft(ConnectorRequest.kind, agent, {"description": reply.request}, rationale)
    return figures_only(agent, rationale)
