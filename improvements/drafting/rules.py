"""A few sentences to add to an agent's instructions."""

from typing import Annotated

from pydantic import Field, StringConstraints

from improvements.analyses.analyst import Question, S, Said
from improvements.analyses.gate import Authored
from improvements.analyses.window import Window
from improvements.detectors.base import Draft
from improvements.drafting.screening import explanation, passes
from improvements.proposals.changes.revisions import AgentChange, PromptChange
from runtime.agents.models import Agent
from runtime.placeholders import names_in
from runtime.prompts.models import Prompt
from tenants.schemas import Json

Explanation = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=2000),
    Field(description="Two or three plain sentences for the person who will decide on this."),
]
Paragraph = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]

HOW_TO_WRITE = """

`rule` is added to the agent's instructions word for word. Address the agent, in the language of its \
instructions, in at most four sentences. Say when the rule applies and exactly what to do, so that it \
holds for future conversations and not only for these. Do not repeat or contradict what the instructions \
already say; if they do cover it and the agent slips anyway, give the concrete step that makes it comply. \
Invent no facts, policies, tools, links or contact details."""


class Rule(Said):
    explanation: Explanation
    rule: Paragraph | None = Field(description="Null if no instruction would help.")


def rule_ask(window: Window, agent: Agent, task: str, data: Json, reply: type[S]) -> S | None:
    return window.ask(Question(task + HOW_TO_WRITE, {"agent": Authored(agent)} | data, reply, agent))


def rule_draft(window: Window, agent: Agent, reply: Rule | None, *, in_prompt: bool = False) -> Draft:
    """Without a rule that is fit to propose, the draft has no change and the figures speak alone."""
    if reply is None:
        return figures_only(agent)
    rationale = explanation(window, agent, reply.explanation)
    if not reply.rule:
        window.count("no_draft")
    elif passes(window, agent, [reply.rule], placeholders=True):
        return addition(window, agent, reply.rule, rationale, in_prompt=in_prompt)
    return figures_only(agent, rationale)


def figures_only(agent: Agent, rationale: str | None = None) -> Draft:
    return Draft(AgentChange.kind, agent, None, rationale)


def addition(window: Window, agent: Agent, text: str, rationale: str | None, *, in_prompt: bool) -> Draft:
    """`in_prompt` puts it in the pinned prompt, unless that is a linked copy or would see variables in it."""
    pin = agent.content["prompt"] if in_prompt and not names_in(text) else None
    if pin and (prompt := Prompt.listed(window.actor).filter(pk=pin["id"], source=None).first()):
        return Draft(PromptChange.kind, prompt, {"template_addition": text}, rationale)
    return Draft(AgentChange.kind, agent, {"instructions_addition": text}, rationale)
