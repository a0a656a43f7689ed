"""A gate's outcome for a terminal, a pull request and a test reporter."""

import re
import textwrap
from typing import NamedTuple
from xml.etree import ElementTree

from config.client.connection import Json
from config.client.gate import FAILED, Decision, is_error, key_of
from config.client.terminal import one_line

MAX_ROWS = 50
WORDS = ("Passed", "Failed", "No result")
_COLUMNS = ("Result", "Scenario", "Step", "Why", "Answer")


class Outcome(NamedTuple):
    agent: str
    run: Json
    comparison: Json | None
    decision: Decision
    url: str | None  # Of the run's page in the console.


def _rows(outcome: Outcome) -> list[tuple[str, ...]]:
    """A row for each step with a miss, the regressed ones first. Repeats of a step share a row."""
    titles = {scenario["id"]: scenario["title"] for scenario in outcome.run["scenarios"]}
    inputs = {
        (scenario["id"], step["id"]): f"{number}. {step['input']}"
        for scenario in outcome.run["scenarios"]
        for number, step in enumerate(scenario["steps"], 1)
    }
    compared = outcome.comparison["steps"] if outcome.comparison else []
    regressed = {key_of(step) for step in compared if step["change"] == "regressed"}
    missed: dict[tuple[str, str], list[Json]] = {}
    for result in filter(_why, outcome.run["results"]):
        missed.setdefault(key_of(result), []).append(result)
    rows = []
    for key, results in missed.items():
        worst = min(results, key=_rank)
        word = "regressed" if key in regressed else ("failed", "errored", "warning")[_rank(worst)]
        times = f" {len(results)}/{outcome.run['repeats']}" if outcome.run["repeats"] > 1 else ""
        cells = (
            word + times,
            titles[key[0]],
            inputs.get(key, "Simulation"),
            _why(worst),
            worst["output_text"] or "",
        )
        rows.append((key not in regressed, _rank(worst), tuple(map(one_line, cells))))
    return [row for *_, row in sorted(rows, key=lambda row: row[:2])]


def _rank(result: Json) -> int:
    return 2 if result["status"] == "passed" else int(is_error(result))


def _why(result: Json) -> str:
    if result["status"] != "passed" and not result["output_text"] and result["reason"]:
        return result["reason"]
    missed = [
        f"{check['kind']}{'' if check['required'] else ' (optional)'}: {check['reason']}"
        for check in sorted(result["checks"], key=lambda check: not check["required"])
        if check["outcome"] != "passed"
    ]
    return "; ".join(missed) or ("" if result["status"] == "passed" else result["reason"] or result["status"])


def _figures(outcome: Outcome) -> str:
    run = outcome.run
    passed = sum(result["status"] == "passed" for result in run["results"])
    unchecked = sum(result["status"] == "passed" and not result["checks"] for result in run["results"])
    errored = run["errored_steps"] + run["undecided_steps"]
    parts = [
        f"{passed} of {run['total_steps']} steps passed"
        + (f" ({unchecked} without checks)" if unchecked else ""),
        *([f"{errored} errored"] if errored else []),
        "cost unknown" if run["cost_eur"] is None else f"EUR {run['cost_eur']:.4f}",
        f"run {run['id']}",
    ]
    return ", ".join(parts) + "."


def _against_baseline(comparison: Json) -> str:
    baseline, difference = comparison["baseline"], comparison["difference"]
    parts = [f"Against baseline {baseline['id']} (version {baseline['agent_version']}):"]
    if difference["score"] is not None:
        score, low, high = (f"{value * 100:+.1f}" for value in (difference["score"], *difference["ci95"]))
        parts.append(f"{score} points, 95% interval {low} to {high},")
    return " ".join([*parts, f"verdict {comparison['verdict']}."])


def _details(outcome: Outcome) -> list[str]:
    lines = [_figures(outcome)]
    if comparison := outcome.comparison:
        lines.append(_against_baseline(comparison))
        if comparison["advice"] and outcome.decision.code != FAILED:
            lines.append(one_line(comparison["advice"]["message"]))
    return lines


def _heading(outcome: Outcome) -> str:
    return f"{WORDS[outcome.decision.code]}: {one_line(outcome.agent)} version {outcome.run['agent_version']}"


def _rest(rows: list[tuple[str, ...]]) -> list[str]:
    return ["", f"And {len(rows) - MAX_ROWS} more."] if len(rows) > MAX_ROWS else []


def as_text(outcome: Outcome, width: int) -> str:
    rows = _rows(outcome)
    table = _table([_COLUMNS, *rows[:MAX_ROWS]], max(width, 80)) if rows else []
    summary = [
        f"{_heading(outcome)}. {one_line(outcome.decision.reason, 1000)}",
        *_details(outcome),
        outcome.url,
    ]
    return "\n".join([*(["", *table] if table else []), *_rest(rows), "", "\n  ".join(filter(None, summary))])


def _table(rows: list[tuple[str, ...]], width: int) -> list[str]:
    """Every line starts with a bar, so that no answer can pose as a command to the CI system."""
    first = max(len(row[0]) for row in rows)
    widths = [first, *((width - first - 15) * share // 100 for share in (18, 22, 35, 25))]
    lines = []
    for row in rows:
        cells = [
            textwrap.wrap(cell, size, max_lines=6, placeholder="…")
            for cell, size in zip(row, widths, strict=True)
        ]
        for index in range(max(map(len, cells))):
            parts = (
                "".join(cell[index : index + 1]).ljust(size) for cell, size in zip(cells, widths, strict=True)
            )
            lines.append(f"| {' | '.join(parts)}".rstrip())
        lines.append("|" + "+".join("-" * (size + 2) for size in widths))
    return lines


def as_markdown(outcome: Outcome) -> str:
    rows = _rows(outcome)
    cells = [
        _COLUMNS,
        ("---",) * len(_COLUMNS),
        *((row[0], *map(code_span, row[1:])) for row in rows[:MAX_ROWS]),
    ]
    table = [f"| {' | '.join(row)} |" for row in cells] if rows else []
    sentences = map(escaped, [one_line(outcome.decision.reason, 1000), *_details(outcome)])
    summary = " ".join(sentences) + (f" [Open the run](<{outcome.url}>)" if outcome.url else "")
    return "\n".join([f"### {escaped(_heading(outcome))}", "", summary, "", *table, *_rest(rows), ""])


def escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&|~#@]", r"\\\g<0>", text)


def code_span(text: str) -> str:
    """Only in a code span is an answer sure to make no link, image or mention."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text.replace('|', '¦')} {fence}" if text else ""


def as_junit(exports: list[bytes], failure: str | None) -> bytes:
    root = ElementTree.Element("testsuites")
    for export in exports:
        root.extend(ElementTree.fromstring(export))
    if failure:
        suite = ElementTree.SubElement(
            root, "testsuite", name="trialcore", tests="1", failures="0", errors="1"
        )
        ElementTree.SubElement(
            ElementTree.SubElement(suite, "testcase", name="run"), "error", message=one_line(failure)
        )
    for count in ("tests", "failures", "errors"):
        root.set(count, str(sum(int(suite.attrib[count]) for suite in root)))
    return ElementTree.tostring(root, "utf-8", xml_declaration=True)
