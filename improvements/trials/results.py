"""What the finished runs of a trial show."""

from django.db.models import Count, Sum
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext

from evaluations.comparisons.pairing import PairedStep, is_checked, steps_pair
from evaluations.comparisons.services import comparison_of
from evaluations.comparisons.statistics import MARGIN
from evaluations.runs.models import Run, steps_of
from improvements.trials.models import Trial
from runtime.skills.documents import skill_read
from runtime.turns.models import Response
from tenants.schemas import Json


def trial_settle(trial: Trial) -> None:
    """With its row locked. It does nothing while a run is still going."""
    if trial.status != "running" or not all(run.is_finished for run in trial.runs):
        return
    reason = _failure(trial) or _emptiness(steps := steps_pair(trial.baseline, trial.candidate))
    result = None if reason else _result(trial, steps)
    if result and not shows_harm(result) and (reason := _skill_unread(trial)):
        result = None
    status = "failed" if reason else "completed"
    trial.change(status=status, reason=reason, result=result, finished_at=timezone.now())


def regressed_in(result: Json) -> list[Json]:
    return [*result["regressed"], *(result["reproducing"]["regressed"] if result["reproducing"] else [])]


def shows_harm(result: Json) -> bool:
    return bool(regressed_in(result)) or result["verdict"] == "worse"


def checked_scenarios(scenarios: list[Json]) -> int:
    """Any answer passes the others, so they prove nothing."""
    return sum(any(map(is_checked, steps_of(scenario))) for scenario in scenarios)


def cannot_show(scenarios: int, repeats: int) -> str:
    shown = ngettext(
        "This trial measured %(count)d scenario, with the suite's own checks and judge, and nothing else.",
        "This trial measured %(count)d scenarios, with the suite's own checks and judge, and nothing else.",
        scenarios,
    )
    unseen = _(
        "Topics that the suite leaves out were not tried. A tool that is only needed now and then may "
        "still be missed. A change of tone goes unnoticed unless a check looks for it."
    )
    if repeats == 1:
        chance = _("Each version played every scenario once, so another trial could turn out differently.")
    else:
        chance = _("Even with %(count)d repeats, another trial could turn out differently.") % {
            "count": repeats
        }
    return f"{shown % {'count': scenarios}} {unseen} {chance}"


def _failure(trial: Trial) -> str | None:
    """A broken judge makes both sides look equal, so one error voids the trial.

    Keys read this, so it quotes nothing from a run.
    """
    runs = trial.runs
    if not trial.baseline or not trial.candidate or any(run.expired_at for run in runs):
        return gettext_noop("Its runs were deleted before they could be compared.")
    if any(run.status == "cancelled" for run in runs):
        return gettext_noop("One of its runs was cancelled.")
    if any(run.errored_steps or run.completed_steps < run.total_steps for run in runs):
        return gettext_noop("Some of its steps errored, so the runs cannot be compared. They give the cause.")
    if any(run.errored_checks for run in runs):
        return gettext_noop(
            "Some of its checks errored, so the runs cannot be compared. They give the cause."
        )
    return None


def _emptiness(steps: list[PairedStep]) -> str | None:
    """Where nothing passed, nothing could regress."""
    sides = (side for step in steps for side in (step.baseline, step.candidate) if side)
    if any(side.passes and is_checked(side.step) for side in sides):
        return None
    return gettext_noop("Neither version passes any step that has a required check, so no harm could show.")


def _skill_unread(trial: Trial) -> str | None:
    """An agent reads a skill's body only when it loads it. Until then, any body gives the same answers."""
    before, after = (_skills(run.plan.definition) for run in (trial.baseline, trial.candidate))
    runs = [run.id for run in (trial.candidate, trial.reproducing_candidate) if run]
    turns = Response.objects.filter(thread__run_id__in=runs)
    if all(turns.filter(skills_loaded__contains=[name]).exists() for name, _body in after - before):
        return None
    return gettext_noop("No scenario made the agent load the new or changed skill, so it was not tried.")


def _skills(definition: Json) -> set[tuple[str, str]]:
    read = (skill_read(definition["texts"][pin["id"]]["skill_md"]) for pin in definition["skills"])
    return {(skill.name, skill.body) for skill in read}


def _result(trial: Trial, steps: list[PairedStep]) -> Json:
    comparison = comparison_of(trial.baseline, trial.candidate, [s for s in steps if s.tells], MARGIN)
    before, after = _side(trial.baseline), _side(trial.candidate)
    return {
        "baseline": before,
        "candidate": after,
        "scenarios": checked_scenarios(trial.baseline.scenarios),
        "verdict": comparison.verdict,
        "difference": comparison.difference.model_dump(),
        "regressed": _regressed(steps),
        "improved": comparison.improved,
        "cost_change": _change(before["agent_cost_eur"], after["agent_cost_eur"]),
        "latency_change": _change(before["mean_latency_ms"], after["mean_latency_ms"]),
        "reproducing": _reproducing(trial) if trial.reproducing_baseline else None,
    }


def _side(run: Run) -> Json:
    """`agent_cost_eur` leaves out judging, which real traffic does not pay for."""
    spent = Response.objects.filter(thread__run_id=run.id).aggregate(
        turns=Count("*"), priced=Count("cost_eur"), eur=Sum("cost_eur", default=0)
    )
    return {
        "run_id": run.id,
        "score": run.score,
        "mean_score": run.mean_score,
        "cost_eur": None if run.cost_eur is None else float(run.cost_eur),
        "agent_cost_eur": float(spent["eur"]) if spent["priced"] == spent["turns"] > 0 else None,
        "mean_latency_ms": run.mean_latency_ms,
        "turns": spent["turns"],
    }


def _change(before: float | None, after: float | None) -> float | None:
    return round(after / before - 1, 9) if before and after is not None else None


def _regressed(steps: list[PairedStep]) -> list[Json]:
    return [
        {
            "scenario_id": step.scenario_id,
            "step_id": step.step_id,
            "title": side.scenario["title"],
            "step": side.number,
        }
        for step in steps
        if step.change == "regressed" and (side := step.candidate)
    ]


def _reproducing(trial: Trial) -> Json:
    before, after = trial.reproducing_baseline, trial.reproducing_candidate
    steps = steps_pair(before, after)
    failed_before = {step.scenario_id for step in steps if step.baseline and not step.baseline.passes}
    failed_after = {step.scenario_id for step in steps if step.candidate and not step.candidate.passes}
    scenarios = [
        {
            "title": scenario["title"],
            "before": "failed" if scenario["id"] in failed_before else "passed",
            "after": "failed" if scenario["id"] in failed_after else "passed",
        }
        for scenario in after.scenarios
    ]
    return {
        "baseline": _side(before),
        "candidate": _side(after),
        "scenarios": scenarios,
        "reproduced": len(failed_before),
        "fixed": len(failed_before - failed_after),
        "regressed": _regressed(steps),
    }
