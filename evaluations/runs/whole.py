"""A run with all its results. There can be 100,000s, so only a batch at a time is held as objects."""

from collections.abc import Iterator
from io import BytesIO
from itertools import islice

from django.http import HttpResponse

from evaluations.runs.models import Run
from evaluations.runs.repeats import summarise
from evaluations.runs.schemas import Results, RunOut, RunQuery, RunSummary, StepResultOut
from tenants.schemas import Json

BATCH = 500


def run_response(run: Run, query: RunQuery) -> HttpResponse:
    content = run_json(run) if query.results else RunOut.model_validate(run).model_dump_json()
    return HttpResponse(content, "application/json")


def results_of(run: Run) -> Iterator[Json]:
    """In the order of the plan, and only those that the run has counted, so a read agrees with itself."""
    results = run.results.all()
    if not run.is_finished:
        results = results.filter(pk__in=results.order_by("id").values("id")[: run.completed_steps])
    return results.values("place", "position", "state", *StepResultOut.model_fields).iterator(BATCH)


def run_json(run: Run, indent: int | None = None) -> bytes:
    """A `WholeRunOut`."""
    output, threads = BytesIO(), dict[str, str]()

    def written() -> Iterator[Json]:
        rows, comma = results_of(run), ""
        while batch := list(islice(rows, BATCH)):
            text = Results.model_validate({"results": batch}).model_dump_json(indent=indent)
            output.write((comma + text[text.index("[") + 1 : text.rindex("]")].rstrip()).encode())
            comma = ","
            for row in batch:
                if row["thread_id"]:
                    threads.setdefault(row["scenario_id"], row["thread_id"])
                yield row

    line = "\n" + " " * indent if indent else ""
    own = RunOut.model_validate(run).model_dump_json(indent=indent)
    output.write(f'{own[:-1].rstrip()},{line}"results":{line and " "}['.encode())
    rest = summarise(written(), whole=not run.unplayed_steps)
    rest |= {"scenarios": run.scenarios, "thread_ids": threads}
    output.write(f"{line}],{RunSummary.model_validate(rest).model_dump_json(indent=indent)[1:]}".encode())
    return output.getvalue()
