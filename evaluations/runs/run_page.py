"""The page of one run: its grid, what has changed in it, and one of its steps."""

from dataclasses import dataclass
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from pydantic import Field

from evaluations.runs.grid import PAGE, Cell, Show, Survey, cells_of, first_reasons
from evaluations.runs.models import Run, StepResult, steps_of
from evaluations.runs.reading import checks_of, exchange_of, long_wait, run_read
from evaluations.runs.schemas import Repeats
from evaluations.runs.states import PASSES
from tenants.actors import Actor
from tenants.console.access import console
from tenants.console.links import is_htmx, org_url
from tenants.console.paging import query_of
from tenants.errors import NotFound
from tenants.operators.names import names_of
from tenants.schemas import Json, Query

LARGE = 20_000  # Steps. Past this, a look at the run costs enough to ask less often.


class View(Query):
    show: Show | None = None
    page: int = Field(1, ge=1, le=100_000)


class Seen(View):
    """What the open page shows: results up to `after`, a `status`, and so many `matching` scenarios."""

    after: int = 0
    status: str = ""
    progress: str = ""
    matching: int = 0


class StepQuery(Query):
    repeat: Repeats | None = None


@dataclass
class Row:
    place: int
    results: dict[int, Cell]
    reason: str | None
    cells: list[Cell]
    title: str = ""

    @property
    def passed(self) -> int:
        return sum(cell.passed for cell in self.results.values())

    @property
    def played(self) -> int:
        return sum(cell.played for cell in self.results.values())

    @property
    def opens_at(self) -> int:
        """The number of the first step worth a look."""
        return min((at for at, cell in self.results.items() if cell.passed < cell.played), default=0) + 1


@console
def run(request: HttpRequest, actor: Actor, run_id: str) -> HttpResponse:
    row, view = run_read(actor, run_id), query_of(request, View)
    context = _summary(actor, row, view)
    context |= _grid(row, view, context["survey"])
    context["starter"] = names_of([row.created_by]).get(row.created_by, row.created_by)
    context["legend"] = (
        "passed",
        "failed",
        "flaky" if row.repeats > 1 else "warnings",
        "errored",
        "unchecked",
    )
    return render(request, "runs/run.html", context)


@console
def changes(request: HttpRequest, actor: Actor, run_id: str) -> HttpResponse:
    """The figures and the cells that moved. The whole grid only when a filter has found more scenarios."""
    row, seen = run_read(actor, run_id), query_of(request, Seen)
    context = _summary(actor, row, seen)
    if (row.status, context["progress"]) == (seen.status, seen.progress) and not context["wait"]:
        return HttpResponse(status=204)
    context["status_changed"] = row.status != seen.status
    start, matching = (seen.page - 1) * PAGE, context["survey"].places[seen.show] if seen.show else None
    if matching is not None and len(matching) != seen.matching:
        return render(request, "runs/changes.html", context | _grid(row, seen, context["survey"]))
    rows = _rows(row, matching[start : start + PAGE] if matching is not None else range(start, start + PAGE))
    for each in rows:
        each.cells = [cell for cell in each.results.values() if cell.newest > seen.after]
    moved = {"moved": [each for each in rows if each.cells], "matching": seen.matching}
    return render(request, "runs/changes.html", context | moved | {"after": max(seen.after, _newest(rows))})


@console
def step(request: HttpRequest, actor: Actor, run_id: str, scenario: int, number: int) -> HttpResponse:
    context = step_context(
        actor, run_read(actor, run_id), scenario, number, query_of(request, StepQuery).repeat
    )
    return render(request, "runs/drawer.html" if is_htmx(request) else "runs/step_page.html", context)


def step_context(actor: Actor, run: Run, scenario: int, number: int, repeat: int | None) -> Json:
    """`scenario` and `number` count from 1. Without a repeat, the first that did not pass is shown."""
    steps = steps_of(run.scenarios[scenario - 1]) if 0 < scenario <= len(run.scenarios) else []
    if not 0 < number <= len(steps):
        raise NotFound(_("The run has no such step, or its results have expired."))
    plays = list(run.results.filter(place=scenario - 1, position=number - 1).defer("exchange"))
    result = _chosen(plays, repeat)
    checks = checks_of(steps[number - 1], result)
    reviewers = names_of(check["review"]["created_by"] for check in checks if check.get("review"))
    return {
        "run": run,
        "steps_url": _steps_url(actor, run),
        "scenario": run.scenarios[scenario - 1],
        "scenario_number": scenario,
        "number": number,
        "step_count": len(steps),
        "plays": plays,
        "result": result,
        "exchange": exchange_of(steps[number - 1], result),
        "checks": [
            c | {"reviewer": reviewers.get((c.get("review") or {}).get("created_by", ""))} for c in checks
        ],
    }


def cell_context(run: Run, place: int, position: int) -> Json:
    """For runs/moved.html, after a review has changed this step."""
    [row] = _rows(run, [place])
    row.cells = [row.results[position]]
    return {"moved": [row], "survey": Survey(run)}


def _chosen(plays: list[StepResult], repeat: int | None) -> StepResult | None:
    if repeat:
        return next((play for play in plays if play.repeat == repeat), None)
    return min(plays, key=lambda play: (play.state != "failed", play.state in PASSES), default=None)


def _steps_url(actor: Actor, run: Run) -> str:
    return f"{org_url(actor, 'run', run.id)}/steps"


def _summary(actor: Actor, run: Run, view: View) -> Json:
    return {
        "run": run,
        "view": view,
        "survey": Survey(run),
        "wait": long_wait(run),
        "progress": f"{run.completed_steps}-{run.cost_eur}",
        "interval": "4s" if run.total_steps > LARGE else "1s",
        "steps_url": _steps_url(actor, run),
    }


def _grid(run: Run, view: View, survey: Survey) -> Json:
    places: Any = survey.places[view.show] if view.show else range(len(run.scenarios))
    page = Paginator(places, PAGE).get_page(view.page)
    view.page = page.number
    rows = _rows(run, list(page)) if not run.expired_at else []
    for row in rows:
        scenario = run.scenarios[row.place]
        row.title = scenario["title"]
        row.cells = [row.results.get(at) or Cell(row.place, at) for at in range(len(steps_of(scenario)))]
    width = max((len(row.cells) for row in rows), default=0)
    return {
        "page": page,
        "rows": rows,
        "columns": range(1, width + 1),
        "matching": len(places),
        "after": _newest(rows),
    }


def _rows(run: Run, places: list[int] | range) -> list[Row]:
    results = run.results.filter(place__in=places)
    cells, reasons = cells_of(results), first_reasons(results)
    return [Row(place, cells[place], reasons.get(place), []) for place in places]


def _newest(rows: list[Row]) -> int:
    return max((cell.newest for row in rows for cell in row.results.values()), default=0)
