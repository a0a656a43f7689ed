"""What a trial would play, whether it may, and queueing it."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from evaluations.checks import is_judged
from evaluations.runs.estimates import plan_estimate
from evaluations.runs.models import RunPlan, steps_of
from evaluations.runs.services import plan_queue, run_plan
from evaluations.runs.starting import suite_fields
from evaluations.suites.measuring import suites_measuring
from evaluations.suites.models import Suite
from improvements.trials.budget import NoTrial, need_budget, step_cost
from improvements.trials.models import Trial
from improvements.trials.results import checked_scenarios
from runtime.agents.blueprints import definition_of
from runtime.agents.models import Agent
from runtime.skills.documents import skill_read
from runtime.tools.models import Tool
from runtime.versions.models import Versioned
from tenants.actors import Actor
from tenants.audit.services import audit
from tenants.locks import lock
from tenants.schemas import Json

FULL_SUITE = 5  # Scenarios. With fewer, an agent gets more drafted and is not trimmed.


@dataclass
class Candidate:
    """An agent's definition with a change in it. `bases` is what it was made from, beside the agent."""

    agent: Agent
    change: Json
    definition: Json
    bases: list[Versioned]
    draft_version: int | None = None


@dataclass
class Plan:
    """`runs` are unsaved, and named as the trial's columns are."""

    runner: Actor
    candidate: Candidate
    suite: Suite
    runs: dict[str, RunPlan]
    estimate_eur: Decimal

    @property
    def real_tools(self) -> list[str]:
        agent, real = self.candidate.agent, real_tools([self.candidate.agent])
        each = (really_called(agent, p.definition["tools"], p.scenarios, real) for p in self.runs.values())
        return sorted({name for names in each for name in names})


def trial_suites(actor: Actor, agents: list[Agent]) -> dict[str, Suite]:
    """By agent id, the published suite that has the most checked scenarios, if any has one."""
    suites = suites_measuring(actor, [agent.id for agent in agents])
    ranked = sorted(filter(suite_size, suites.reverse()), key=suite_size)
    return {agent_id: suite for suite in ranked for agent_id in suite.content["agents"]}


def suite_size(suite: Suite) -> int:
    return checked_scenarios(suite.content["scenarios"])


def real_tools(agents: list[Agent]) -> set[tuple[str, str]]:
    """The tools that have somewhere to go, as (organisation id, name). A linked copy uses those above."""
    tools = Tool.objects.filter(organisation_id__in={_home(agent) for agent in agents})
    return set(tools.exclude(http=None, connector=None).values_list("organisation_id", "name"))


def really_called(
    agent: Agent, tools: list[str], scenarios: list[Json], real: set[tuple[str, str]]
) -> set[str]:
    unmocked = {name for name in tools if any(name not in scenario["tool_mocks"] for scenario in scenarios)}
    return {name for name in unmocked if (_home(agent), name) in real}


def _home(agent: Agent) -> str:
    return str((agent.source or agent).organisation_id)


def needs_judge(scenarios: list[Json]) -> bool:
    checks = (check for scenario in scenarios for step in steps_of(scenario) for check in step["checks"])
    return any(map(is_judged, checks)) or any(scenario["simulation"] for scenario in scenarios)


def need_judge(scenarios: list[Json], judge_model: str | None) -> None:
    if not judge_model and needs_judge(scenarios):
        raise NoTrial("no_judge", _("The scenarios have judged checks, and the suite has no judge model."))


def trial_plan(
    actor: Actor,
    runner: Actor,
    candidate: Candidate,
    suite: Suite,
    *,
    repeats: int = 1,
    reproducing: list[Json] | None = None,
    spare_judge: str | None = None,
) -> Plan:
    """`spare_judge` grades the reproducing scenarios when the suite itself needs no judge."""
    agent, runs = candidate.agent, {}
    shared: Json = suite_fields(suite, suite.shown.number, suite.content) | {
        "purpose": "trial",
        "repeats": repeats,
    }
    groups = [("", suite.content["scenarios"], shared["judge_model"])]
    groups += [("reproducing_", reproducing, shared["judge_model"] or spare_judge)] if reproducing else []
    sides = [
        ("baseline", definition_of(agent.content), agent.version),
        ("candidate", candidate.definition, candidate.draft_version),
    ]
    for group, scenarios, judge in groups:
        need_judge(scenarios, judge)
        for side, definition, version in sides:
            _need_reach(runner, agent, definition, judge if needs_judge(scenarios) else None)
            # Only the published version on the published suite shows nothing that is still a draft.
            own: Json = {"agent_version": version, "judge_model": judge, "hidden": group + side != "baseline"}
            runs[group + side] = run_plan(actor, runner, agent, definition, scenarios, **shared | own)
    return Plan(runner, candidate, suite, runs, _estimate(runner, suite, agent, list(runs.values())))


@transaction.atomic
def trial_queue(actor: Actor, plan: Plan, **fields: Any) -> Trial:
    lock("trials", actor.organisation.id)
    need_budget(plan.runner, plan.estimate_eur)
    candidate = plan.candidate
    trial = Trial.objects.create(
        organisation=actor.organisation,
        agent=candidate.agent,
        agent_version=candidate.agent.shown.number,
        tried=candidate.change,
        bases=sorted({f"{row.id}/{row.version}" for row in (candidate.agent, *candidate.bases)}),
        draft_version=candidate.draft_version,
        repeats=plan.runs["baseline"].run.repeats,
        estimate_eur=plan.estimate_eur,
        created_by=actor.label,
        **{name: plan_queue(actor, each) for name, each in plan.runs.items()},
        **fields,
    )
    audit(actor, "improvements.trial.started", trial.id, proposal_id=trial.proposal_id)
    return trial


def _need_reach(runner: Actor, agent: Agent, definition: Json, judge: str | None) -> None:
    """A tool or skill out of the key's reach would be left out of both runs, and so measure another agent."""
    skills = [skill_read(definition["texts"][pin["id"]]["skill_md"]).name for pin in definition["skills"]]
    models = [name for name in (definition["model"], judge) if name]
    needed = {"agents": [agent.name], "models": models, "tools": definition["tools"], "skills": skills}
    for kind, names in needed.items():
        if name := next((name for name in names if not runner.allows(kind, name)), None):
            message = _("The policy of the trial key does not reach %(name)s.")
            raise NoTrial("trial_not_permitted", message % {"name": name})


def _estimate(runner: Actor, suite: Suite, agent: Agent, plans: list[RunPlan]) -> Decimal:
    if (known := step_cost(suite, agent)) is not None:
        return round(known * sum(plan.run.total_steps for plan in plans), 12)
    guesses = [plan_estimate(runner, runner, plan) for plan in plans]
    if unknown := next((guess for guess in guesses if guess.cost_eur is None), None):
        message = _("The cost of this trial cannot be estimated. %(reason)s")
        raise NoTrial("no_cost_history", message % {"reason": unknown.reason})
    return sum((guess.cost_eur or Decimal(0) for guess in guesses), Decimal(0))
