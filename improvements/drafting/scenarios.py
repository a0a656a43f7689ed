"""Scenarios that a model writes after real conversations, and the suite that they go into."""

from collections.abc import Sequence
from typing import Annotated

from django.conf import settings
from pydantic import Field, StringConstraints

from evaluations.suites.measuring import suites_measuring
from evaluations.suites.models import Suite
from evaluations.suites.scenarios import Scenario
from improvements.analyses.analyst import Question, Said
from improvements.analyses.gate import Authored
from improvements.analyses.window import Window
from improvements.detectors.base import Draft
from improvements.drafting.abilities import tool_names, tools_shown
from improvements.drafting.screening import passes
from improvements.proposals.changes.creations import NewSuite
from improvements.proposals.changes.revisions import ScenariosAddition
from runtime.agents.blueprints import definition_of
from runtime.agents.models import Agent
from runtime.prompts.binding import bind, declared
from tenants.errors import Invalid
from tenants.schemas import Json

LEAST_KEPT = 3
MAX_DRAFTED = 12
SCENARIOS = "scenarios"  # The part of a finding that reproduces it.
_EXAMPLE_VALUES = {"integer": 1, "number": 1, "boolean": True, "array": [], "object": {}}

HOW_TO_WRITE = """

A scenario is replayed against the agent as a test. It has a short `title` and one to four `steps`. A \
step's `input` is a message from the user, in the users' language; it must make sense whatever the agent \
answered before. Its `expectation` is one sentence that a judge can check against the answer alone: what \
a right answer does, going by the agent's instructions, and not what this agent happened to say. Give \
`tool` only where any right answer must call that tool in that step. In `tool_results`, give a short, \
made-up result for each tool that the agent would call. Write every message afresh, in other words than \
any conversation here. Use no names, addresses, links, placeholders, ids or long numbers anywhere: a \
scenario that has one is thrown away."""

Words = Annotated[str, StringConstraints(strip_whitespace=True, max_length=4000)]


class DraftedStep(Said):
    input: Words
    expectation: Words
    tool: Words | None


class ToolResult(Said):
    tool: Words
    result: Words


class Drafted(Said):
    title: Words
    steps: list[DraftedStep] = Field(max_length=8)
    tool_results: list[ToolResult] = Field(max_length=16)

    def texts(self) -> list[str]:
        said = [text for step in self.steps for text in (step.input, step.expectation)]
        return [self.title, *said, *(each.result for each in self.tool_results)]


class DraftedScenarios(Said):
    scenarios: list[Drafted] = Field(max_length=4 * MAX_DRAFTED)


def scenarios_ask(window: Window, agent: Agent, task: str, data: Json, sources: Sequence[str]) -> list[Json]:
    """Those that are fit to propose, or none if too few are. Every loss has been counted."""
    tools = tool_names(window, agent)
    shown = {"agent": Authored(agent), "tools": tools_shown(window, tools)} | data
    reply = window.ask(Question(task + HOW_TO_WRITE, shown, DraftedScenarios, agent))
    if reply is None:
        return []
    distinct = {tuple(step.input for step in each.steps): each for each in reply.scenarios}
    screened = (each for each in distinct.values() if passes(window, agent, each.texts(), sources))
    kept = [scenario for each in screened if (scenario := _scenario(window, agent, each, tools))]
    if len(kept) < LEAST_KEPT:
        window.count("too_few_kept" if reply.scenarios else "no_draft")
        return []
    return kept[:MAX_DRAFTED]


def _scenario(window: Window, agent: Agent, drafted: Drafted, tools: list[str]) -> Json | None:
    endpoint = agent.content["endpoint"]
    checkable = tools if not endpoint or endpoint.get("tool_calls_path") else []
    # Only a hosted agent's tools can be mocked.
    mocked = [each for each in drafted.tool_results if agent.content["model"] and each.tool in tools]
    try:
        return Scenario.parse(
            {
                "title": drafted.title,
                "variables": _variables(agent),
                "tool_mocks": {each.tool: [{"result": each.result}] for each in mocked},
                "steps": [_step(step, checkable) for step in drafted.steps],
            }
        ).model_dump(mode="json", exclude_unset=True)
    except Invalid:
        window.count("not_a_scenario")
        return None


def _step(step: DraftedStep, tools: list[str]) -> Json:
    called = [{"kind": "must_use_tool", "expected": step.tool}] if step.tool in tools else []
    return {"input": step.input, "checks": [*called, {"kind": "llm_judge", "expected": step.expectation}]}


def _variables(agent: Agent) -> Json:
    """A neutral value for each variable that a run cannot start without."""
    definition = definition_of(agent.content)
    prompt = definition["prompt"] and definition["texts"][definition["prompt"]["id"]]
    schema = (prompt or definition["endpoint"] or {}).get("variables") or {}
    needed = {name: rule for name, rule in declared(schema).items() if name in schema.get("required", [])}
    values = {name: _example(rule) for name, rule in needed.items() if "default" not in rule}
    bind(schema, values)
    return values


def _example(rule: Json) -> object:
    return rule["enum"][0] if rule.get("enum") else _EXAMPLE_VALUES.get(str(rule.get("type")), "example")


def suite_draft(window: Window, agent: Agent, scenarios: list[Json], name: str) -> Draft:
    """Into the agent's suite if one has room; else into a new one called `name`, which the analyst judges."""
    rationale = "A model wrote these after real conversations. Read what each one expects before you publish."
    for suite in suites_measuring(window.actor, [agent.id]):
        room = settings.MAX_SCENARIOS - len(suite.content["scenarios"])
        if room >= LEAST_KEPT and not suite.source_id:
            if not suite.content["judge_model"]:
                rationale += " Their checks need a judge model, which this evaluation does not have yet."
            return Draft(ScenariosAddition.kind, suite, {"scenarios": scenarios[:room]}, rationale)
    judge = window.analyst and window.analyst.analysis.model
    change = {"name": name[:200], "agents": [agent.id], "judge_model": judge}
    return Draft(
        NewSuite.kind,
        Suite(name=name[:200]),
        change | {"scenarios": scenarios[: settings.MAX_SCENARIOS]},
        rationale,
    )
