"""What each result says about the agent, without its texts: cheap enough to read a whole run."""

from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import Case, QuerySet, TextField, When
from django.db.models.functions import Cast

from evaluations.runs.models import StepResult
from evaluations.runs.scoring import is_undecided, misses
from tenants.schemas import Json

PASSES = ("passed", "warnings")


class Mark(NamedTuple):
    """`state` is `passed`, `warnings`, `failed`, or `errored` when nothing is known."""

    id: int
    scenario_id: str
    step_id: str
    repeat: int
    state: str
    overruled: bool


def marks(results: QuerySet[StepResult]) -> Iterator[Mark]:
    # Most results passed every check, and their documents need not leave the database.
    missed = When(text__regex='"outcome":"(failed|errored)"', then="checks")
    rows = results.alias(text=Cast("checks", TextField())).annotate(missed=Case(missed)).order_by("id")
    for *where, status, checks in rows.values_list(
        "id", "scenario_id", "step_id", "repeat", "status", "missed"
    ):
        yield Mark._make((*where, state(status, checks or []), any(map(is_overruled, checks or []))))


def state(status: str, checks: list[Json]) -> str:
    """An operator's outcome for a check stands above the judge's."""
    if status == "errored" or (status == "failed" and not misses(checks)):
        return status
    standing = [check | (check.get("review") or {}) for check in checks]
    if misses(standing):
        return "errored" if is_undecided(standing) else "failed"
    return "warnings" if any(check["outcome"] != "passed" for check in standing) else "passed"


def is_overruled(check: Json) -> bool:
    return bool(check.get("review")) and check["review"]["outcome"] != check["outcome"]
