"""New runs made from a finished one. Both are previews: a part of a suite is no point on its trend."""

from collections import Counter
from itertools import takewhile
from typing import Any

from django.db import transaction
from django.db.models import Count
from django.utils.translation import gettext

from evaluations.runs.models import Run, steps_of
from evaluations.runs.scoring import is_undecided
from evaluations.runs.services import need_starter, run_queue
from evaluations.runs.starting import runner_for, suite_fields
from evaluations.suites.scenarios import SIMULATION, asked_alike
from tenants.actors import Actor
from tenants.errors import Conflict, Invalid
from tenants.schemas import Json
from tenants.subjects import rules


@transaction.atomic
def run_retry(actor: Actor, run: Run, include_failed: bool = False) -> Run:
    """Replay the scenarios that errored or were not finished, against the same agent version."""
    _need_whole(actor, run)
    if run.subject_id != actor.subject_id:
        raise Invalid(rules.FIELD, "A retry works for the same person as the run did, so name them again.")
    counts = _settled(run, include_failed)
    scenarios = [s for place, s in enumerate(run.scenarios) if counts[place] < run.repeats * len(steps_of(s))]
    if not scenarios:
        raise Conflict(f"No scenario of this run {'failed or errored' if include_failed else 'errored'}.")
    kept = {name: getattr(run, name) for name in ("suite", "suite_version", "judge_model", "concurrency")}
    return _queue(actor, run, scenarios, **kept, retry_of=run.id, regrade_of=run.regrade_of)


@transaction.atomic
def run_regrade(actor: Actor, run: Run) -> Run:
    """Grade the stored answers with today's checks and judge, as far as the steps are the same."""
    _need_whole(actor, run)
    if run.suite is None or run.suite.version is None:
        raise Conflict(gettext("Only a run of a published evaluation can be graded again."))
    played, today = {scenario["id"]: scenario for scenario in run.scenarios}, run.suite.content
    scenarios = [
        kept for s in today["scenarios"] if s["id"] in played and (kept := _answered(s, played[s["id"]]))
    ]
    if not scenarios:
        raise Conflict(gettext("Every scenario has changed since this run, so it has no answer to grade."))
    fields = suite_fields(run.suite, run.suite.version, today) | {
        "concurrency": None,
        "subject_id": run.subject_id,
    }
    return _queue(actor, run, scenarios, **fields, regrade_of=run.regrade_of or run.id)


def _settled(run: Run, include_failed: bool) -> Counter[int]:
    """By place, how many results need no other try. Only the checks of failures have to be read."""
    results = run.results.order_by()
    counts = Counter(dict(results.filter(status="passed").values_list("place").annotate(Count("id"))))
    if not include_failed:
        failed = results.filter(status="failed").values_list("place", "checks").iterator()
        counts.update(place for place, checks in failed if not is_undecided(checks))
    return counts


def _need_whole(actor: Actor, run: Run) -> None:
    need_starter(actor, run.suite)
    if not run.is_finished:
        raise Conflict(gettext("The run has not finished yet."))
    if run.expired_at:
        raise Conflict(gettext("The run's results have expired."))


def _queue(actor: Actor, run: Run, scenarios: list[Json], **fields: Any) -> Run:
    kept = {name: getattr(run, name) for name in ("agent_version", "repeats", "hidden")}
    runner = runner_for(actor, run.suite)
    return run_queue(
        actor, runner, run.agent, run.plan.definition, scenarios, purpose="preview", **kept, **fields
    )


def _answered(today: Json, played: Json) -> Json | None:
    """Today's scenario, as far as it was played in the same words."""
    if not asked_alike(today, played):
        return None
    pairs = zip(today["steps"], played["steps"], strict=False)
    steps = [now for now, _ in takewhile(lambda pair: pair[0]["input"] == pair[1]["input"], pairs)]
    whole = len(steps) == len(today["steps"]) == len(played["steps"])
    simulation = today["simulation"] if whole and asked_alike(today, played, SIMULATION) else None
    return today | {"steps": steps, "simulation": simulation} if steps or simulation else None
