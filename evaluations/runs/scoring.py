"""From checks to a step's status, and from steps to a run's."""

from collections.abc import Iterable

from evaluations.runs.models import Run, StepResult
from tenants.schemas import Json

COUNTERS = (
    "completed_steps",
    "passed_steps",
    "warned_steps",
    "errored_steps",
    "undecided_steps",
    "check_count",
    "errored_checks",
    "score_sum",
    "timed_steps",
    "latency_sum_ms",
)


def misses(checks: list[Json]) -> list[Json]:
    return [check for check in checks if check["required"] and check["outcome"] != "passed"]


def is_undecided(checks: list[Json]) -> bool:
    """Not passed, though nothing is known to be wrong: every required miss is an error."""
    missed = misses(checks)
    return bool(missed) and all(check["outcome"] == "errored" for check in missed)


def is_overruled(check: Json) -> bool:
    return bool(check.get("review")) and check["review"]["outcome"] != check["outcome"]


def tally(run: Run, results: Iterable[StepResult]) -> None:
    for result in results:
        passed, outcomes = result.status == "passed", [check["outcome"] for check in result.checks]
        run.completed_steps += 1
        run.passed_steps += passed
        run.warned_steps += passed and outcomes.count("passed") < len(outcomes)
        run.errored_steps += result.status == "errored"
        run.undecided_steps += result.status == "failed" and is_undecided(result.checks)
        run.check_count += len(outcomes)
        run.errored_checks += outcomes.count("errored")
        run.score_sum += sum(check["score"] or 0 for check in result.checks)
        run.timed_steps += result.latency_ms is not None
        run.latency_sum_ms += result.latency_ms or 0


def conclusion(run: Run) -> tuple[str, str | None]:
    """The status of a run whose steps are all saved, and the reason where it needs one."""
    if run.decided_failures:
        return "failed", None
    if run.errored_steps:
        errored = run.results.filter(status="errored").order_by("id")
        return "errored", errored.values_list("reason", flat=True)[0]
    if run.undecided_steps:
        return "failed", "No check failed, but required checks errored, and those count as not passed."
    return "warnings" if run.warned_steps else "passed", None
