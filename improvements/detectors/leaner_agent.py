from collections.abc import Iterator
from datetime import timedelta
from typing import TYPE_CHECKING

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from evaluations.runs.models import steps_of
from evaluations.suites.models import Suite
from improvements.detectors.base import Detector, Draft, Finding
from improvements.proposals.changes.revisions import AgentTrim
from improvements.trials.budget import NoTrial, need_budget, step_cost, trial_runner
from improvements.trials.models import Trial
from improvements.trials.outcomes import is_cheaper, is_faster, trial_conclude
from improvements.trials.planning import (
    FULL_SUITE,
    Candidate,
    need_judge,
    suite_size,
    trial_plan,
    trial_queue,
    trial_suites,
)
from improvements.trials.results import cannot_show
from improvements.trials.trimming import LEAST_SAVING, trim_for
from runtime.agents.blueprints import definition_of
from runtime.agents.models import Agent
from tenants.actors import Actor
from tenants.errors import Refusal
from tenants.ids import new_id
from tenants.schemas import Json

if TYPE_CHECKING:
    from improvements.analyses.window import Window

MIN_WINDOW = timedelta(days=7)
MAX_TRIALS = 3


class LeanerAgent(Detector):
    label = _("Leaner agent")
    explanation = _(
        "Tries an agent on its own suite with fewer tools, a cheaper model or shorter instructions. "
        "It spends the trial key's budget, and calls the agent's real tools."
    )
    reads_turns = False

    enabled: bool = False
    threshold: None = None

    def detect(self, window: "Window") -> Iterator[Finding]:
        if window.only:
            return  # It rests on runs, so the traffic since a change has nothing to add.
        for trial_id in _trials(window).filter(outcome=None).values_list("id", flat=True):
            window.count(trial_conclude(window.actor, trial_id))
        suites = trial_suites(window.actor, window.agents)
        for agent in window.agents:
            tried = (
                _trials(window).filter(Q(agent_version=agent.version) | Q(outcome=None), agent=agent).last()
            )
            if tried is None:
                _try(window, agent, suites.get(agent.id))
            elif tried.outcome == "proposed":
                yield _finding(window, agent, tried)


def _trials(window: "Window") -> QuerySet[Trial]:
    return Trial.objects.filter(organisation=window.actor.organisation, proposal=None).order_by("id")


def _try(window: "Window", agent: Agent, suite: Suite | None) -> None:
    if suite is None or suite_size(suite) < FULL_SUITE:
        return
    if reason := _unfit(window, agent):
        window.count(reason)
        return
    try:
        runner = _runner(window, agent, suite)
        if change := trim_for(window, agent, suite.content["judge_model"]):
            _start(window.actor, runner, agent, suite, change)
            window.count("queued")
    except NoTrial as refusal:
        window.count(refusal.code)
    except Refusal as refusal:
        window.report.not_permitted[refusal.code] += 1


def _unfit(window: "Window", agent: Agent) -> str | None:
    if window.end - window.start < MIN_WINDOW:
        return "window_too_short"
    if window.turn_count(agent) < window.settings.min_turns:
        return "too_few_turns"
    if not agent.content["model"]:
        return "no_model_named"
    return "not_rewritable" if agent.source_id else None


def _runner(window: "Window", agent: Agent, suite: Suite) -> Actor:
    """All that can be known before a change is chosen, since choosing may cost a model call."""
    scenarios = suite.content["scenarios"]
    runner = trial_runner(window.actor.organisation, window.settings.trial_key_id)
    need_judge(scenarios, suite.content["judge_model"])
    if (cost := step_cost(suite, agent)) is None:
        raise NoTrial("no_cost_history", "The suite has no finished run of this agent with a cost.")
    if window.report.counts["queued"] >= MAX_TRIALS:
        raise NoTrial("trial_limit", f"An analysis starts at most {MAX_TRIALS} trials.")
    need_budget(runner, round(2 * cost * sum(len(steps_of(scenario)) for scenario in scenarios), 12))
    return runner


@transaction.atomic
def _start(actor: Actor, runner: Actor, agent: Agent, suite: Suite, change: Json) -> None:
    trial_id = new_id(Trial.prefix)
    draft = AgentTrim.parse(change).draft(actor, agent, trial_id)
    if draft.base != agent.version:
        raise NoTrial("target_changed", "The agent got a newer version during the analysis.")
    candidate = Candidate(agent, change, definition_of(draft.content), [], draft.number)
    trial_queue(actor, trial_plan(actor, runner, candidate, suite), id=trial_id)


def _finding(window: "Window", agent: Agent, trial: Trial) -> Finding:
    result, turns = trial.result, round(window.per_month(window.turn_count(agent)))
    gains = [
        f"{-result[name]:.0%} {words}"
        for name, words, holds in (
            ("cost_change", "cheaper", is_cheaper),
            ("latency_change", "faster", is_faster),
        )
        if holds(result)
    ]
    return Finding(
        agent=agent,
        key=f"v{trial.agent_version}",
        figures={
            "baseline": result["baseline"],
            "candidate": result["candidate"],
            "monthly_saving_eur": _saving(result, turns),
            "turns_per_month": turns,
            "scenarios": result["scenarios"],
            "trial_id": trial.id,
            "draft_version": trial.draft_version,
            "cannot_show": cannot_show(result["scenarios"], trial.repeats),
        },
        title=f"{agent.name} is {' and '.join(gains)} {_described(trial.tried)}",
        summary=(
            f"On the {result['scenarios']} scenarios of its suite, it passed every step "
            f"that version {trial.agent_version} passed."
        ),
        impact=window.turn_count(agent) * max(-(result["cost_change"] or 0), float(LEAST_SAVING)),
        drafts=lambda: [Draft(AgentTrim.kind, agent, trial.tried)],
    )


def _saving(result: Json, turns: int) -> float | None:
    """What a turn of the suite saved, for a month of real turns."""
    sides = result["baseline"], result["candidate"]
    if not turns or any(side["agent_cost_eur"] is None or not side["turns"] for side in sides):
        return None
    before, after = (side["agent_cost_eur"] / side["turns"] for side in sides)
    return float(round((before - after) * turns, 9))


def _described(change: Json) -> str:
    if tools := change.get("remove_tools"):
        return f"without the tool {tools[0]}" if len(tools) == 1 else f"without {len(tools)} unused tools"
    return f"on {change['model']}" if "model" in change else "with shorter instructions"
