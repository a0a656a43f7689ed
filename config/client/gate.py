"""What a finished run means for a build."""

from collections import Counter
from typing import NamedTuple

from config.client.connection import Json

PASSED, FAILED, NO_RESULT = 0, 1, 2


class Decision(NamedTuple):
    code: int
    reason: str


def is_error(result: Json) -> bool:
    """A miss that says nothing about the agent: the turn or the judge could not be had."""
    return _missed(result) == {"errored"}


def is_decided(run: Json) -> bool:
    """Whether it says something about the agent. A run that is `failed` by errored checks alone does not."""
    if run["status"] == "failed":
        return run["failed_steps"] > run["undecided_steps"]
    return run["status"] in ("passed", "warnings")


def key_of(step: Json) -> tuple[str, str]:
    return step["scenario_id"], step["step_id"]


def _missed(result: Json) -> set[str]:
    if result["status"] == "errored":
        return {"errored"}
    return {check["outcome"] for check in result["checks"] if check["required"]} - {"passed"}


def decide(run: Json, comparison: Json | None, min_score: float | None) -> Decision:
    if run["status"] in ("errored", "cancelled"):
        return Decision(NO_RESULT, f"The run is {run['status']}. {run['reason'] or ''}".strip())
    if not is_decided(run):
        return Decision(NO_RESULT, "The only misses are errors, which say nothing about the agent.")
    misses = [result for result in run["results"] if result["status"] != "passed"]
    failures = [result for result in misses if not is_error(result)]
    rules = [
        *([_by_score(run, min_score, len(misses) - len(failures))] if min_score is not None else []),
        *([_by_baseline(comparison, set(map(key_of, failures)))] if comparison else []),
    ] or [_by_steps(len(failures), run["status"])]
    if unsure := sum("errored" in _missed(result) for result in misses):
        rules.append(
            Decision(NO_RESULT, f"{_steps(unsure)} had an error, and a run with errors clears no gate.")
        )
    code = overall([rule.code for rule in rules])
    return Decision(code, " ".join(rule.reason for rule in rules if rule.code == code))


def overall(codes: list[int]) -> int:
    """A real failure is a result, whatever else is unknown."""
    return FAILED if FAILED in codes else max(codes)


def _steps(count: int) -> str:
    return f"{count} step{'' if count == 1 else 's'}"


def _by_steps(failures: int, status: str) -> Decision:
    if failures:
        return Decision(FAILED, f"{_steps(failures)} failed.")
    return Decision(PASSED, "Only optional checks missed." if status == "warnings" else "Every step passed.")


def _by_score(run: Json, minimum: float, errors: int) -> Decision:
    if (score := run["score"]) < minimum:
        counted = f", with {_steps(errors)} that errored counted as not passed" if errors else ""
        return Decision(FAILED, f"The score {score:.4g} is below {minimum:g}{counted}.")
    return Decision(PASSED, f"The score {score:.4g} is at least {minimum:g}.")


def _by_baseline(comparison: Json, failing: set[tuple[str, str]]) -> Decision:
    changes, verdict = Counter(step["change"] for step in comparison["steps"]), comparison["verdict"]
    failed = Counter(step["change"] for step in comparison["steps"] if key_of(step) in failing)
    if changes["regressed"]:
        return Decision(FAILED, f"{_steps(changes['regressed'])} regressed.")
    if verdict == "worse":
        return Decision(FAILED, "No single step regressed, but the verdict is worse.")
    if failed["unknown"]:
        reason = f"{_steps(failed['unknown'])} failed now and errored in the baseline, so may have regressed."
        return Decision(NO_RESULT, reason)
    if not changes["improved"] + changes["same"]:
        return Decision(NO_RESULT, "No step pairs with a step of the baseline, so nothing was compared.")
    reason = f"No step regressed, and the verdict is {verdict}."
    if verdict == "cannot_tell":
        reason = "No step regressed, but the verdict is cannot_tell: this does not prove that it is no worse."
    unpaired = [
        f"{_steps(changes[change])} {change}" + (f" ({failed[change]} failed)" if failed[change] else "")
        for change in ("added", "edited", "removed", "unknown")
        if changes[change]
    ]
    return Decision(PASSED, f"{reason} Not compared: {', '.join(unpaired)}." if unpaired else reason)
