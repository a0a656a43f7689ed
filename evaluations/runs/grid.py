"""A run as scenarios by steps. The database sums the repeats, and only one page of scenarios is drawn."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from django.db.models import Count, Max, Q, QuerySet

from evaluations.runs.models import Run, StepResult
from evaluations.runs.repeats import pass_k
from evaluations.runs.states import PASSES

PAGE = 50
Show = Literal["failed", "errored", "flaky"]


def _counted(*states: str) -> Count:
    return Count("id", filter=Q(state__in=states))


class Cell(NamedTuple):
    """One step over its repeats. `newest` is the id of its latest result."""

    place: int
    position: int
    played: int = 0
    failed: int = 0
    errored: int = 0
    warned: int = 0
    unchecked: int = 0
    overruled: int = 0
    newest: int = 0

    @property
    def passed(self) -> int:
        return self.played - self.failed - self.errored

    @property
    def state(self) -> str:
        if self.failed:
            return "flaky" if self.passed else "failed"
        if self.errored:
            return "errored"
        if self.warned:
            return "warnings"
        return "unchecked" if self.unchecked else "passed" if self.played else "pending"


def cells_of(results: QuerySet[StepResult]) -> dict[int, dict[int, Cell]]:
    """By place, then by position."""
    rows = results.order_by().values_list("place", "position")
    counts = {name: _counted(name) for name in ("failed", "errored", "warnings", "unchecked")}
    summed = rows.annotate(
        played=Count("id"), **counts, turned=Count("id", filter=Q(overruled=True)), newest=Max("id")
    )
    cells: dict[int, dict[int, Cell]] = defaultdict(dict)
    for cell in map(Cell._make, summed):
        cells[cell.place][cell.position] = cell
    return cells


def first_reasons(results: QuerySet[StepResult]) -> dict[int, str | None]:
    """By place, why the scenario's earliest step that did not pass did not."""
    missed = results.exclude(state__in=PASSES).order_by("place", "position", "repeat").distinct("place")
    return dict(missed.values_list("place", "reason"))


@dataclass
class Survey:
    """What takes every result of the run to know."""

    run: Run

    @cached_property
    def places(self) -> dict[str, list[int]]:
        """For each filter, the scenarios with a step that matches it."""
        rows = self.run.results.order_by().values_list("place", "position")
        counted = rows.annotate(
            failed=_counted("failed"), errored=_counted("errored"), passed=_counted(*PASSES)
        )
        troubled = list(counted.filter(Q(failed__gt=0) | Q(errored__gt=0)))
        return {
            "failed": sorted({place for place, _, failed, _, _ in troubled if failed}),
            "errored": sorted({place for place, _, _, errored, _ in troubled if errored}),
            "flaky": sorted({place for place, _, failed, _, passed in troubled if failed and passed}),
        }

    @cached_property
    def plays(self) -> list[list[bool]]:
        """For each scenario, whether each of its plays passed."""
        rows = self.run.results.order_by().values_list("place", "repeat")
        plays: dict[int, list[bool]] = defaultdict(list)
        for place, _, steps, passed in rows.annotate(steps=Count("id"), passed=_counted(*PASSES)):
            plays[place].append(passed == steps)
        return list(plays.values())

    @cached_property
    def pass_k(self) -> dict[str, float]:
        return {} if self.run.unplayed_steps else pass_k(self.plays)
