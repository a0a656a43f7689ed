"""What the page of a comparison shows: the runs to choose from, the interval, and the answers that differ."""

from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

from evaluations.comparisons.pairing import PairedStep, Side
from evaluations.comparisons.schemas import Comparison
from evaluations.runs.models import DECIDED, UNFINISHED, Run, StepResult
from evaluations.runs.reading import checks_of, runs_listed
from runtime.versions.diffs import marked
from tenants.actors import Actor
from tenants.console.formats import number
from tenants.schemas import Json

OFFERED = 50
MAX_SHOWN = 6000  # Characters of an answer. The step's own page has all of it.
# `moved` is a step that counts as the same, though its pass rate is not.
ORDER = ("regressed", "improved", "moved", "unknown", "edited", "added", "removed", "same")


def baselines_for(actor: Actor, candidate: Run) -> list[Run]:
    """The latest finished runs of the same suite; for the run of a file, those of the same agent."""
    alike = {"suite": candidate.suite} if candidate.suite else {"agent": candidate.agent}
    others = runs_listed(actor).filter(**alike).exclude(status__in=UNFINISHED).exclude(pk=candidate.id)
    return list(others.order_by("-id")[:OFFERED])


def usual_baseline(actor: Actor, candidate: Run) -> Run | None:
    """The agent's regular run before this one. A retry is not held against the run that it stands for."""
    earlier = runs_listed(actor).filter(suite=candidate.suite, id__lt=candidate.retry_of or candidate.id)
    regular = earlier.filter(DECIDED, purpose="regular", expired_at=None)
    return regular.filter(agent=candidate.agent, subject_id=candidate.subject_id).order_by("-id").first()


def kind_of(step: PairedStep) -> str:
    moved = (
        step.change == "same"
        and step.baseline
        and step.candidate
        and step.baseline.rate != step.candidate.rate
    )
    return "moved" if moved else step.change


class Tick(NamedTuple):
    x: str
    text: str


@dataclass
class Scale:
    """The interval on an axis around zero. Positions are percentages, as text."""

    low: str
    score: str
    high: str
    margin: str
    ticks: list[Tick]


def points(share: float) -> str:
    size = number(abs(share) * 100, 1).removesuffix(number(0, 1)[1:])
    return size if size == "0" else f"{'−' if share < 0 else '+'}{size}"


def scale_of(comparison: Comparison) -> Scale | None:
    difference = comparison.difference
    if difference.score is None or difference.ci95 is None:
        return None
    low, high = difference.ci95
    reach = min(5, ceil(5.5 * max(-low, high, comparison.margin))) / 5

    def x(share: float) -> str:
        return f"{(share + reach) / (2 * reach):.2%}"

    ticks = [Tick(x(reach * part), points(reach * part)) for part in (-1, -0.5, 0, 0.5, 1)]
    return Scale(x(low), x(difference.score), x(high), x(-comparison.margin), ticks)


def side_by_side(steps: list[PairedStep]) -> list[Json]:
    """One answer from each run for every step, in one query."""
    chosen = [(_telling(s.baseline, s.candidate), _telling(s.candidate, s.baseline)) for s in steps]
    results = StepResult.objects.defer("exchange").in_bulk([each for pair in chosen for each in pair if each])
    return [_pair(step, *map(results.get, ids)) for step, ids in zip(steps, chosen, strict=True)]


def _telling(side: Side | None, other: Side | None) -> int | None:
    """The play that shows the difference: a failure from the run that did less well, else a pass."""
    if side is None:
        return None
    lower = other is not None and (side.rate or 0) < (other.rate or 0)
    wanted = side.first_failure if lower else side.first_pass
    return wanted or side.first_pass or side.first_failure or side.first_result


def _pair(step: PairedStep, before: StepResult | None, after: StepResult | None) -> Json:
    old, new = (((result and result.output_text) or "")[:MAX_SHOWN] for result in (before, after))
    texts = marked(old, new) if old and new else (old, new)
    sides = zip((step.baseline, step.candidate), (before, after), texts, strict=True)
    return {
        "kind": kind_of(step),
        "shown": step.candidate or step.baseline,
        "sides": [_side(*each) for each in sides],
    }


def _side(side: Side | None, result: StepResult | None, text: str) -> Json:
    checks = checks_of(side.step, result) if side and result else []
    missed = [check for check in checks if check["outcome"] != "passed" or check["overruled"]]
    cut = bool(result and len(result.output_text or "") > MAX_SHOWN)
    return {"side": side, "result": result, "text": text, "cut": cut, "missed": missed}
