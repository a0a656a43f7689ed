from collections.abc import Iterator
from typing import Annotated

from django.utils.translation import gettext_lazy as _
from pydantic import Field, StringConstraints

from improvements.analyses.analyst import Question, Said
from improvements.analyses.gate import Authored, Quote
from improvements.analyses.window import Window
from improvements.detectors.base import Detector, Draft, Finding, Share
from improvements.drafting.abilities import hides_its_calls, tool_names
from improvements.drafting.rules import Explanation, Rule, figures_only, rule_ask, rule_draft
from improvements.drafting.screening import explanation, passes
from improvements.drafting.skills import Slug
from improvements.drafting.wording import counted, listed, percent, share
from improvements.grouping import group
from improvements.proposals.changes.creations import NewAgent
from improvements.sampling.labels import Labelled, keep_sampled, labelled
from improvements.sampling.samples import Passage, newest, openings
from improvements.sampling.topics import shared_words
from runtime.agents.models import Agent
from runtime.tools.schemas import REMEMBER, SEARCH_TOOLS
from tenants.schemas import Json

KEY = "off_purpose"
SHOWN_TOPICS, SHOWN_REQUESTS = 3, 8
# A topic is worth an agent of its own from this share of all conversations, and this many in the sample.
LARGE_SHARE, LARGE_COUNT = 0.15, 8

LABEL = """\
Each item holds the first messages that one user sent to an agent with this `purpose`. If what the user \
came for lies clearly outside that purpose, `label` is its broad subject in one or two words, such as \
"travel" or "payroll". Give null if it lies inside the purpose or next to it, and for greetings and small \
talk."""
REDIRECT = """\
Many people come to this agent for things outside its purpose; `topics` gives the commonest, with \
examples. Explain what they come for, and write the rule for such requests: the agent says briefly and \
kindly that it cannot help with that, and what it can help with, without sending anyone to a place that \
you made up."""
NEW_AGENT = """\
Many people come to this agent for one subject that lies outside its purpose; `requests` are examples. \
Explain what they come for, and draft a separate agent for that subject, in the language of this agent's \
instructions. It starts without tools, so its `instructions` must have it say what it cannot look up or \
do. Invent no facts, policies, links or contact details."""

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=6000)]
Topic = tuple[str, list[Passage]]


class Sibling(Said):
    explanation: Explanation
    name: Slug
    purpose: Words = Field(description="One sentence.")
    instructions: Words


class OffPurposeAgent(Detector):
    label = _("Used outside its purpose")
    explanation = _("The share of an agent's conversations that are about something other than its purpose.")

    threshold: Share = 0.2

    def detect(self, window: Window) -> Iterator[Finding]:
        for agent in window.busy_agents:
            if agent.content["purpose"] and window.has_conversations(agent):
                sample = _sample(window, agent)
                finding = _from_sample(window, agent, sample) if sample else _from_tool_use(window, agent)
                if finding:
                    finding.fires = finding.figures["share"] >= self.threshold
                    yield finding


def _sample(window: Window, agent: Agent) -> Labelled | None:
    if not window.reads:
        keep_sampled(window, agent)
        return None
    context = {"agent": Authored(agent, ("purpose",))}
    return labelled(window, agent, LABEL, context, openings(window.threads(agent)))


def _from_tool_use(window: Window, agent: Agent) -> Finding | None:
    if hides_its_calls(window, agent) or not (tool_names(window, agent) or agent.content["skills"]):
        return None
    idle = window.threads(agent).filter(tools__contained_by=[REMEMBER, SEARCH_TOOLS])
    total, count = window.use(agent).conversations, idle.count()
    return Finding(
        agent,
        KEY,
        {"share": share(count, total), "turns": total, "conversations": count},
        title=f"{agent.name} uses no tool or skill in {percent(count / total)} of its conversations",
        summary=(
            f"That is {count:,} of {counted(total, 'conversation')}, which may mean that people come to it "
            "for something other than its purpose. No model read them, so look at the evidence first."
        ),
        impact=count,
        evidence=lambda: newest(window.turns(agent).filter(position=0, thread__in=idle)),
        drafts=lambda: [figures_only(agent)],
    )


def _from_sample(window: Window, agent: Agent, sample: Labelled) -> Finding:
    total, topics = window.use(agent).conversations, _topics(window, agent, sample)
    count, whole = round(total * sample.share), sample.read >= total
    shares = [{"topic": name, "share": share(len(its), sample.read)} for name, its in topics]
    named = listed([f"{name} ({percent(len(its) / sample.read)})" for name, its in topics])
    basis = "" if whole else f", going by a sample of {sample.read}"
    return Finding(
        agent,
        KEY,
        {"share": round(sample.share, 4), "turns": total, "conversations": count}
        | {"sampled": sample.read, "topics": shares},
        title=f"{percent(sample.share).capitalize()} of {agent.name}'s conversations are outside its purpose",
        summary=(
            f"{'' if whole else 'About '}{count:,} of {counted(total, 'conversation')} asked for something "
            f"that it was not made for{basis}.{f' People came most for {named}.' if named else ''}"
        ),
        impact=count,
        evidence=lambda: [passage.turn for passage, _ in sample.flagged],
        drafts=lambda: [_draft(window, agent, sample, topics)],
    )


def _topics(window: Window, agent: Agent, sample: Labelled) -> list[Topic]:
    topics = []
    labels = [label for _passage, label in sample.flagged]
    for members in group(labels)[:SHOWN_TOPICS]:
        words = shared_words(window, agent, [Quote(labels[index]) for index in members])
        if words and len(members) > 1:
            topics.append((" ".join(words), [sample.flagged[index][0] for index in members]))
    return topics


def _draft(window: Window, agent: Agent, sample: Labelled, topics: list[Topic]) -> Draft:
    """The counts decide between a new agent and a rule, never the model."""
    large = topics and len(topics[0][1]) >= max(LARGE_SHARE * sample.read, LARGE_COUNT)
    had_one = window.earlier().filter(agent=agent, kind=NewAgent.kind, status="applied").exists()
    if large and agent.content["model"] and not had_one:
        return _new_agent(window, agent, topics[0][1])
    shown = topics or [("various", [passage for passage, _ in sample.flagged])]
    data = {"topics": [{"topic": name} | _requests(its) for name, its in shown]}
    return rule_draft(window, agent, rule_ask(window, agent, REDIRECT, data, Rule), in_prompt=True)


def _requests(passages: list[Passage]) -> Json:
    return {"requests": [passage.excerpt for passage in passages[:SHOWN_REQUESTS]]}


def _new_agent(window: Window, agent: Agent, passages: list[Passage]) -> Draft:
    reply = window.ask(Question(NEW_AGENT, {"agent": Authored(agent)} | _requests(passages), Sibling, agent))
    if reply is None:
        return figures_only(agent)
    rationale = explanation(window, agent, reply.explanation)
    if not passes(
        window, agent, [reply.name.replace("-", " "), reply.purpose, reply.instructions], placeholders=True
    ):
        return figures_only(agent, rationale)
    change: Json = reply.model_dump(exclude={"explanation"}) | {"model": agent.content["model"], "tools": []}
    return Draft(NewAgent.kind, Agent(name=reply.name), change, rationale)
