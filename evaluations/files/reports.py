"""A run as a file: exact JSON, a table, or a report that CI systems read."""

import re
from collections.abc import Iterator
from itertools import chain, product
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from django.utils.translation import gettext as _

from evaluations.files.delimited import csv_write
from evaluations.runs.models import Run, steps_of
from evaluations.runs.scoring import is_undecided, misses
from evaluations.runs.whole import results_of, run_json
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


class Planned(NamedTuple):
    scenario: Json
    number: int
    step: Json
    repeat: int
    result: Json | None


def run_write(run: Run, file_format: str) -> bytes:
    if file_format == "json":
        return run_json(run, indent=2)
    if run.expired_at:
        raise Conflict(_("The run has expired, so it has no steps left. Its totals export as JSON."))
    if file_format == "junit":
        return _junit(run)
    return csv_write(chain([_COLUMNS], map(_row, _planned(run))))


def _planned(run: Run) -> Iterator[Planned]:
    """Every step of the plan, so that one that was never played shows as such."""
    results = results_of(run)
    coming = next(results, None)
    for (place, scenario), repeat in product(enumerate(run.scenarios), range(1, run.repeats + 1)):
        for position, step in enumerate(steps_of(scenario)):
            result = None
            if coming and (coming["place"], coming["repeat"], coming["position"]) == (
                place,
                repeat,
                position,
            ):
                result, coming = coming, next(results, None)
            yield Planned(scenario, position + 1, step, repeat, result)


def _checks(result: Json) -> str:
    lines = (
        f"{check['kind']}{'' if check['required'] else ' (optional)'} {check['outcome']}"
        + (f": {check['reason']}" if check["reason"] else "")
        for check in result["checks"]
    )
    return "\n".join(lines)


def _row(planned: Planned) -> list[Any]:
    scenario, number, step, repeat, result = planned
    cells = {"scenario": scenario["title"], "step": number, "repeat": repeat, "input": step["input"]}
    cells |= {"scenario_id": scenario["id"], "step_id": step["id"], "status": "not_played"}
    if result:
        cells |= result | {"answer": result["output_text"], "checks": _checks(result)}
    return [cells.get(name) for name in _COLUMNS]


def _junit(run: Run) -> bytes:
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name=f"{run.suite.name if run.suite else 'file'}: {run.agent.name}")
    properties = SubElement(suite, "properties")
    for name in ("id", "status", "agent_id", "agent_version", "score"):
        if (value := getattr(run, name)) is not None:
            SubElement(properties, "property", name=name, value=str(value))
    suite.extend([_case(run, planned) for planned in _planned(run)])
    paths = {"tests": "testcase", "failures": "*/failure", "errors": "*/error"}
    totals = {name: str(len(suite.findall(path))) for name, path in paths.items()}
    for element in (root, suite):
        element.attrib.update(totals, time=f"{run.latency_sum_ms / 1000:.3f}")
    return _NOT_XML.sub("\ufffd", tostring(root, "unicode", xml_declaration=False)).encode()


def _case(run: Run, planned: Planned) -> Element:
    scenario, number, step, repeat, result = planned
    words, which = " ".join(step["input"][:400].split())[:100], f" [{repeat}]" if run.repeats > 1 else ""
    case = Element(
        "testcase", classname=f"{run.agent.name}.{scenario['title']}", name=f"{number}. {words}{which}"
    )
    if result is None:
        SubElement(case, "error", message=f"Not played: the run is {run.status}. {run.reason or ''}".strip())
        return case
    case.set("time", f"{(result['latency_ms'] or 0) / 1000:.3f}")
    answer, checks = result["output_text"] or "", _checks(result)
    if result["status"] != "passed":
        tag = "error" if result["status"] == "errored" or is_undecided(result["checks"]) else "failure"
        reasons = [f"{check['kind']}: {check['reason']}" for check in misses(result["checks"]) if answer]
        SubElement(case, tag, message="; ".join(reasons) or result["reason"] or "").text = checks
    SubElement(case, "system-out").text = f"User: {step['input']}\nAgent: {answer}\n{checks}"
    return case
