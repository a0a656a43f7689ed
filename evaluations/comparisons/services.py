"""Comparing two runs. The caller has found both through `visible_to`."""

from collections import Counter, defaultdict
from collections.abc import Callable

from django.utils.translation import gettext as _

from evaluations.comparisons import statistics
from evaluations.comparisons.pairing import MEASURED, PairedStep, Side, steps_pair
from evaluations.comparisons.schemas import Advice, Comparison, Difference
from evaluations.comparisons.statistics import MARGIN, Pair, Pairs, Verdict
from evaluations.runs.models import Run
from tenants.errors import Conflict

FAVOURABLE = ("better", "no_worse")


def runs_compare(baseline: Run, candidate: Run, margin: float = MARGIN) -> Comparison:
    return comparison_of(baseline, candidate, steps_pair(baseline, candidate), margin)


def comparison_of(baseline: Run, candidate: Run, steps: list[PairedStep], margin: float) -> Comparison:
    for run in (baseline, candidate):
        if not run.is_finished:
            raise Conflict(_("The run %(id)s has not finished yet.") % {"id": run.id})
    pairs, changes = _by_scenario(steps, MEASURED, _gain), Counter(step.change for step in steps)
    measured = statistics.verdict(pairs, margin)
    verdict = _despite_unknowns(measured, steps, margin)
    gaps = verdict != measured or changes["unknown"] > 0
    verdict = _despite_unchecked(verdict, steps, margin)
    repeats = min(baseline.repeats, candidate.repeats)
    return Comparison.model_validate(
        {
            "baseline": baseline,
            "candidate": candidate,
            "steps": steps,
            **{change: changes[change] for change in ("regressed", "improved", "unknown")},
            "difference": _difference(pairs),
            "margin": margin,
            "verdict": verdict,
            "advice": _advice(steps, pairs, margin, repeats, gaps) if verdict == "cannot_tell" else None,
        }
    )


def _by_scenario(
    steps: list[PairedStep], changes: tuple[str, ...], gain: Callable[[Side, Side], float]
) -> Pairs:
    """After other messages a step can flip in an agent that did not change, so it is no evidence."""
    gains = defaultdict(list)
    for step in steps:
        before, after = step.baseline, step.candidate
        if before and after and step.change in changes and before.history == after.history:
            gains[step.scenario_id].append(gain(before, after))
    return [Pair(len(each), round(sum(each), 9)) for each in gains.values()]


def _gain(before: Side, after: Side) -> float:
    return after.passed / after.known - before.passed / before.known


def _least_gain(before: Side, after: Side) -> float:
    return after.passed / after.run.repeats - (before.passed + before.unknown) / before.run.repeats


def _despite_unknowns(verdict: Verdict, steps: list[PairedStep], margin: float) -> Verdict:
    """Errors may fall on just the hard steps, so good news must hold whatever those would have shown."""
    if verdict not in FAVOURABLE:
        return verdict
    least = statistics.verdict(_by_scenario(steps, (*MEASURED, "unknown"), _least_gain), margin)
    if least not in FAVOURABLE:
        return "cannot_tell"
    return verdict if least == "better" else "no_worse"


def _despite_unchecked(verdict: Verdict, steps: list[PairedStep], margin: float) -> Verdict:
    """A loss is ruled out only by steps that could have shown it."""
    if verdict != "no_worse" or len(telling := [step for step in steps if step.tells]) == len(steps):
        return verdict
    alone = statistics.verdict(_by_scenario(telling, MEASURED, _gain), margin)
    return verdict if _despite_unknowns(alone, telling, margin) in FAVOURABLE else "cannot_tell"


def _difference(pairs: Pairs) -> Difference:
    if not pairs:
        return Difference()
    return Difference(
        score=statistics.difference(pairs),
        ci95=list(statistics.interval(pairs)),
        p_value=statistics.p_value(pairs),
        scenarios=len(pairs),
        steps=sum(pair.steps for pair in pairs),
    )


def _advice(steps: list[PairedStep], pairs: Pairs, margin: float, repeats: int, gaps: bool) -> Advice:
    if gaps:
        message = _("Some steps were not measured. Retry them, and compare with the retry.")
        return Advice(action="retry", message=message)
    if not pairs:
        message = _("These runs have no results in common. Run both on the same version of the suite.")
        return Advice(action="run_again", message=message)
    shared, pairs = len(pairs), _by_scenario([step for step in steps if step.tells], MEASURED, _gain)
    if len(pairs) < shared:
        message = _(
            "Scenarios without a required check pass on any answer, so they rule nothing out "
            "(%(bare)d of these %(all)d). Give them one."
        )
        return Advice(action="more_checks", message=message % {"bare": shared - len(pairs), "all": shared})
    if _vary_by_chance(steps, repeats) and (count := statistics.repeats_to_settle(pairs, margin, repeats)):
        message = _("Steps pass and fail by chance. Running both with %(count)d repeats could settle it.")
        return Advice(action="more_repeats", count=count, message=message % {"count": count})
    if count := statistics.scenarios_to_settle(pairs, margin):
        message = _("About %(count)d scenarios like these would settle it; these runs share %(now)d.")
    else:
        message = _("It would take far more scenarios to settle a difference this close to the margin.")
    return Advice(action="more_scenarios", count=count, message=message % {"count": count, "now": len(pairs)})


def _vary_by_chance(steps: list[PairedStep], repeats: int) -> bool:
    """Without repeats, the only sign of chance is that steps moved both ways."""
    sides = (side for step in steps for side in (step.baseline, step.candidate) if side)
    both_ways = {"regressed", "improved"} <= {step.change for step in steps}
    return (repeats == 1 and both_ways) or any(0 < side.passed < side.known for side in sides)
