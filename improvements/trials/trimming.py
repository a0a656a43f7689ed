"""The one change that `leaner_agent` tries: fewer tools, else a cheaper model, else shorter instructions."""

import re
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated

from django.db.models import Sum
from pydantic import StringConstraints

from improvements.analyses.analyst import Question, Said
from improvements.analyses.gate import Authored
from improvements.pseudonymisation import placeholders
from improvements.trials.models import Trial
from runtime.agents.blueprints import definition_of
from runtime.agents.models import Agent
from runtime.catalogue.connections import connection_of
from runtime.catalogue.deployment import offered_to
from runtime.catalogue.models import ROUTER, ChatModel
from runtime.llm.pricing import cost
from runtime.llm.types import Usage
from runtime.placeholders import names_in
from runtime.skills.documents import skill_read
from runtime.turns.models import TRAFFIC, Response
from tenants.schemas import Json

if TYPE_CHECKING:
    from improvements.analyses.window import Window

LEAST_SAVING = Decimal("0.1")
LONGEST_REWRITE = 20_000
SHORTEN = """\
Rewrite this agent's instructions in fewer words, in the same language. Drop repetition and padding, and \
keep every rule, fact and limit. Keep every {{variable}}, tool name and skill name exactly as written."""


class Shorter(Said):
    instructions: Annotated[str, StringConstraints(max_length=2 * LONGEST_REWRITE)]


def trim_for(window: "Window", agent: Agent, judge_model: str | None) -> Json | None:
    """Each kind that is passed over is counted, by its reason."""
    if tools := _unused_tools(window, agent):
        return {"remove_tools": tools}
    window.count("all_tools_used")
    if model := _cheaper_model(window, agent, judge_model):
        return {"model": model}
    instructions = _shorter_instructions(window, agent)
    return {"instructions": instructions} if instructions else None


def _unused_tools(window: "Window", agent: Agent) -> list[str]:
    """Only a tool that was there for all of the window's turns had its chance. An errored turn counts too."""
    turns = Response.objects.filter(agent=agent, origin__in=TRAFFIC, created_at__gte=window.start)
    called = {name for names in turns.values_list("tools_called", flat=True).distinct() for name in names}
    serving = list(agent.versions.filter(number__in=turns.values("agent_version")))
    offered = [name for name in agent.content["tools"] if all(name in v.content["tools"] for v in serving)]
    return [name for name in offered if name not in called]


def _cheaper_model(window: "Window", agent: Agent, judge_model: str | None) -> str | None:
    """The cheapest for the agent's own mix of tokens. The judge comes last: it would grade its own work."""
    models = {each.name: each for each in (*offered_to(window.actor), *ChatModel.visible_to(window.actor))}
    current, usage = models.get(agent.content["model"]), _usage(window, agent)
    prices = {name: cost(connection_of(m), usage) for name, m in models.items() if m.provider != ROUTER}
    if current and current.provider == ROUTER:
        reason = "names_a_router"
    elif usage is None:
        reason = "no_token_history"
    elif (now := prices.get(agent.content["model"])) is None:
        reason = "current_unpriced"
    else:
        lost = Trial.objects.filter(agent=agent, outcome="not_better").values_list("tried", flat=True)
        cheaper = [
            (name == judge_model, price, name)
            for name, price in prices.items()
            if now and price is not None and price <= now * (1 - LEAST_SAVING) and {"model": name} not in lost
        ]
        if cheaper:
            return str(min(cheaper)[-1])
        reason = "no_cheaper_model"
    window.count(reason)
    return None


def _usage(window: "Window", agent: Agent) -> Usage | None:
    names = ("input_tokens", "output_tokens", "cached_input_tokens")
    sums = window.turns(agent).aggregate(*(Sum(name) for name in names))
    tokens = {name: int(sums[f"{name}__sum"] or 0) for name in names}
    return Usage(**tokens) if any(tokens.values()) else None


def _shorter_instructions(window: "Window", agent: Agent) -> str | None:
    before = agent.content["instructions"]
    if not before or window.analyst is None:
        return None
    if len(before) > LONGEST_REWRITE:
        window.count("not_rewritable")
        return None
    said = window.ask(
        Question(SHORTEN, {"agent": Authored(agent, ("instructions", "tools"))}, Shorter, agent)
    )
    if said is None:
        return None
    after = said.instructions.strip()
    if not after or placeholders(after):
        window.count("no_draft")
    elif len(after) > len(before) * (1 - LEAST_SAVING):
        window.count("not_shorter")
    elif _markers(agent, before) - _markers(agent, after):
        window.count("markers_lost")
    else:
        return after
    return None


def _markers(agent: Agent, text: str) -> set[str]:
    texts = definition_of(agent.content)["texts"]
    skills = [skill_read(texts[pin["id"]]["skill_md"]).name for pin in agent.content["skills"]]
    words = set(re.findall(r"\w+(?:[-.]\w+)*", text))
    return {f"{{{{{name}}}}}" for name in names_in(text)} | words & {*agent.content["tools"], *skills}
