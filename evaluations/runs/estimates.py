"""What a run would cost, asked before it starts."""

from dataclasses import dataclass
from decimal import Decimal

from django.utils.translation import gettext as _
from pydantic_core import to_json

from evaluations.checks import is_judged
from evaluations.checks.judged import INSTRUCTIONS
from evaluations.runs.models import DECIDED, Run, RunPlan
from evaluations.runs.schemas import EstimateOut, RunIn
from evaluations.runs.starting import runs_plan
from evaluations.suites.models import Suite
from runtime.agents.blueprints import blueprint_load
from runtime.catalogue.connections import Route, route_for
from runtime.llm.pricing import cost
from runtime.llm.types import Usage
from runtime.turns.work import total
from tenants.actors import Actor
from tenants.errors import Refusal
from tenants.schemas import Json

# Guesses, in tokens. An earlier run corrects them.
ANSWER, VERDICT, SIMULATED_MESSAGE = 150, 50, 30
BYTES_PER_TOKEN = 4


@dataclass
class Price:
    """`unknown` says why there is no amount."""

    eur: Decimal | None
    unknown: str | None = None


def runs_estimate(actor: Actor, suite: Suite, data: RunIn) -> list[EstimateOut]:
    """Refuses whatever starting these runs would refuse."""
    runner, plans = runs_plan(actor, suite, data)
    return [plan_estimate(actor, runner, plan) for plan in plans]


def plan_estimate(actor: Actor, runner: Actor, plan: RunPlan) -> EstimateOut:
    run, agent, judge = plan.run, _agent_price(runner, plan), _judge_price(runner, plan)
    guess = total([agent.eur, judge.eur])
    earlier, factor = _correction(actor, runner, run) if guess else (None, Decimal(1))
    return EstimateOut(
        agent_id=run.agent_id,
        agent_name=run.agent.name,
        agent_version=run.agent_version,
        total_steps=run.total_steps,
        cost_eur=guess and round(guess * factor, 9),
        judge_cost_eur=judge.eur and round(judge.eur * factor, 9),
        based_on=earlier,
        reason=agent.unknown or judge.unknown,
    )


def _correction(actor: Actor, runner: Actor, run: Run) -> tuple[str | None, Decimal]:
    """How far off the same guess is for the agent's last whole run, whose real cost is known."""
    decided = Run.visible_to(actor).filter(DECIDED, suite=run.suite, agent=run.agent, cost_eur__gt=0)
    whole = decided.filter(errored_steps=0, errored_checks=0, regrade_of=None, expired_at=None)
    last = whole.order_by("id").last()
    guess = last and total([price(runner, last.plan).eur for price in (_agent_price, _judge_price)])
    return (last.id, last.cost_eur / guess) if last and guess else (None, Decimal(1))


def _agent_price(runner: Actor, plan: RunPlan) -> Price:
    if plan.definition["endpoint"]:
        return Price(None, _("The agent runs elsewhere, so its own cost is not known."))
    try:
        agent = blueprint_load(runner, plan.run.agent, plan.run.agent_version, plan.definition)
    except Refusal as refusal:
        return Price(None, refusal.detail)
    tools = [(tool.name, tool.description, tool.parameters) for tool in agent.tools.values()]
    calls = []
    for scenario in plan.scenarios:
        context = _tokens([agent.template, agent.instructions, [] if agent.tool_search else tools])
        for message in _messages(scenario):
            calls.append(Usage(context + message, ANSWER))
            context += message + ANSWER
    return _price(agent.route, calls, plan.run.repeats)


def _judge_price(runner: Actor, plan: RunPlan) -> Price:
    calls = [call for scenario in plan.scenarios for call in _judge_calls(scenario)]
    if not calls:
        return Price(Decimal(0))
    if not plan.run.judge_model:
        return Price(None, _("The suite has no judge model, so its judged checks will error."))
    try:
        return _price(route_for(runner, plan.run.judge_model), calls, plan.run.repeats)
    except Refusal as refusal:
        return Price(None, refusal.detail)


def _judge_calls(scenario: Json) -> list[Usage]:
    """The judged checks, and the messages of a simulated user, which the judge model also writes."""
    calls, said, steps = [], 0, scenario["steps"]
    for position, message in enumerate(_messages(scenario)):
        if position >= len(steps):
            calls.append(Usage(_tokens(scenario["simulation"]) + said, SIMULATED_MESSAGE))
        said += message + ANSWER
        for check in _judged(steps[position]) if position < len(steps) else []:
            calls.append(_verdict(check, said if check["context"] == "conversation" else message + ANSWER))
    return calls + [_verdict(check, said) for check in _judged(scenario["simulation"] or {"checks": []})]


def _judged(step: Json) -> list[Json]:
    return list(filter(is_judged, step["checks"]))


def _verdict(check: Json, shown: int) -> Usage:
    return Usage(_tokens([INSTRUCTIONS, check]) + shown, VERDICT)


def _messages(scenario: Json) -> list[int]:
    simulated = scenario["simulation"]["max_turns"] if scenario["simulation"] else 0
    return [_tokens(step["input"]) for step in scenario["steps"]] + [SIMULATED_MESSAGE] * simulated


def _tokens(value: object) -> int:
    return len(to_json(value)) // BYTES_PER_TOKEN + 1


def _price(route: Route, calls: list[Usage], repeats: int) -> Price:
    usage = Usage(sum(call.input_tokens for call in calls), sum(call.output_tokens for call in calls))
    if (once := cost(route[0], usage)) is None:
        return Price(None, _("The model %(name)s has no price.") % {"name": route[0].name})
    return Price(once * repeats)
