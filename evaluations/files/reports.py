"""A run as a file: exact JSON, a table, or a report that CI systems read."""

import re
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from evaluations.files.cells import csv_write
from evaluations.runs.models import Run, steps_of
from evaluations.runs.schemas import StepResultOut, WholeRunOut
from tenants.errors import Conflict
from tenants.schemas import Json

_COLUMNS = (
    "scenario",
    "step",
    "repeat",
    "status",
    "input",
    "answer",
    "reason",
    "checks",
    "latency_ms",
    "scenario_id",
    "step_id",
    "response_id",
)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

Planned = tuple[Json, int, Json, int, StepResultOut | None]


def run_write(run: Run, file_format: str) -> bytes:
    whole = WholeRunOut.model_validate(run)
    if file_format == "json":
        return whole.model_dump_json(indent=2).encode()
    if run.expired_at:
        raise Conflict("The run has expired, so it has no steps left. Its totals export as JSON.")
    planned = list(_planned(run, whole.results))
    return (
        _junit(run, planned)
        if file_format == "junit"
        else csv_write([_COLUMNS, *(_row(*each) for each in planned)])
    )


def _planned(run: Run, results: list[StepResultOut]) -> Iterator[Planned]:
    """Every step of the plan, so that one that was never played shows as such."""
    found = {(result.scenario_id, result.step_id, result.repeat): result for result in results}
    for scenario in run.scenarios:
        for repeat in range(1, run.repeats + 1):
            for number, step in enumerate(steps_of(scenario), 1):
                yield scenario, number, step, repeat, found.get((scenario["id"], step["id"], repeat))


def _checks(result: StepResultOut) -> str:
    lines = (
        f"{check.kind}{'' if check.required else ' (optional)'} {check.outcome}"
        + (f": {check.reason}" if check.reason else "")
        for check in result.checks
    )
    return "\n".join(lines)


def _row(scenario: Json, number: int, step: Json, repeat: int, result: StepResultOut | None) -> list[Any]:
    cells = {"scenario": scenario["title"], "step": number, "repeat": repeat, "input": step["input"]}
    cells |= {"scenario_id": scenario["id"], "step_id": step["id"], "status": "not_played"}
    if result:
        cells |= result.model_dump() | {"answer": result.output_text, "checks": _checks(result)}
    return [cells.get(name) for name in _COLUMNS]


def _junit(run: Run, planned: list[Planned]) -> bytes:
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name=f"{run.suite.name if run.suite else 'file'}: {run.agent.name}")
    properties = SubElement(suite, "properties")
    for name in ("id", "status", "agent_id", "agent_version", "score"):
        SubElement(properties, "property", name=name, value=str(getattr(run, name)))
    suite.extend(_case(run, *each) for each in planned)
    counts = {"tests": "testcase", "failures": "*/failure", "errors": "*/error"}
    seconds = f"{run.latency_sum_ms / 1000:.3f}"
    for element in (root, suite):
        element.attrib |= {name: str(len(suite.findall(path))) for name, path in counts.items()} | {
            "time": seconds
        }
    return _NOT_XML.sub("\ufffd", tostring(root, "unicode", xml_declaration=False)).encode()


def _case(
    run: Run, scenario: Json, number: int, step: Json, repeat: int, result: StepResultOut | None
) -> Element:
    name = f"{number}. {' '.join(step['input'][:400].split())[:100]}" + (
        f" [{repeat}]" if run.repeats > 1 else ""
    )
    case = Element("testcase", classname=f"{run.agent.name}.{scenario['title']}", name=name)
    if result is None:
        SubElement(case, "error", message=f"Not played: the run is {run.status}. {run.reason or ''}".strip())
        return case
    case.set("time", f"{(result.latency_ms or 0) / 1000:.3f}")
    if result.status != "passed":
        missed = [check for check in result.checks if check.required and check.outcome != "passed"]
        is_error = result.status == "errored" or {check.outcome for check in missed} == {"errored"}
        reasons = [f"{check.kind}: {check.reason}" for check in missed if result.output_text]
        message = "; ".join(reasons) or result.reason or ""
        SubElement(case, "error" if is_error else "failure", message=message).text = _checks(result)
    SubElement(
        case, "system-out"
    ).text = f"User: {step['input']}\nAgent: {result.output_text or ''}\n{_checks(result)}"
    return case
