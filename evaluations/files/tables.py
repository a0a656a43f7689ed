"""A suite as a table with a row per step, read and written."""

import json
import re
from typing import Any, NamedTuple

from evaluations.checks import KINDS
from evaluations.files.cells import Row, Table
from evaluations.files.documents import json_read
from evaluations.files.fitting import plain_name
from evaluations.files.sources import Place, Reading
from evaluations.files.trees import Mapping, Mark, Sequence, mapping_of, place_of
from runtime.patterns import MAX_MATCH
from tenants.schemas import Json

_NAMES = {
    "title": ("scenario", "title", "scenario_title", "conversation"),
    "input": ("input", "message", "user_message", "question", "user_input"),
    "description": ("description",),
    "id": ("scenario_id",),
    "step_id": ("step_id",),
    "check": ("check", "checks"),
    **{name: (name,) for name in ("variables", "tool_variables", "tool_mocks", "simulation", *KINDS)},
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names}
_VARIABLE = re.compile(r"(variables|tool[ _]variables)\s*\.\s*(.+)", re.IGNORECASE)
_GROUPS = ("variables", "tool_variables")
_DOCUMENTS = (*_GROUPS, "tool_mocks", "simulation")
_MAIN_FIELDS = ("expected", "pattern", "max_seconds", "max_eur", "schema", "threshold")
_YES, _NO = ("yes", "true", "ja", "waar", "x", "1"), ("no", "false", "nee", "onwaar", "0", "-")
_BEGINNINGS = tuple(kind[:7] for kind in KINDS)
_NEXT_CHECK = re.compile(r"([\n;,])\s{0,9}(?=([A-Za-z_ -]{6,30})([:;,\n]|$))")


class Column(NamedTuple):
    role: str
    variable: str = ""


def header_score(cells: list[str]) -> int:
    roles = [column.role for cell in cells if (column := _column(cell))]
    return len(roles) if "input" in roles else 0


def scenarios_read(table: Table, reading: Reading) -> Sequence:
    columns = _columns(table, reading)
    rows = [(row, cells) for row in table.rows if (cells := _filled(row, columns))]
    titled = any(Column("title") in cells for _, cells in rows)
    scenarios, known = Sequence(table.header.place), dict[str, Mapping]()
    for row, cells in rows:
        scenario_id, title = cells.get(Column("id"), ""), cells.get(Column("title"), "")
        scenario = known.get(scenario_id or title) or _scenario_add(scenarios, row.place, cells)
        # A row without a title goes on with the scenario above it, as under a merged cell.
        known |= {name: scenario for name in (scenario_id, title, "") if name or titled}
        _scenario_fill(scenario, row.place, cells, reading)
        _step_add(scenario, row, columns, cells, reading)
    return scenarios


def _column(heading: str) -> Column | None:
    if variable := _VARIABLE.fullmatch(heading):
        # A name keeps its case, unless the whole heading was put in capitals or in title case.
        recased = heading.isupper() or heading.istitle()
        return Column(plain_name(variable[1]), variable[2].lower() if recased else variable[2])
    role = _ROLES.get(plain_name(heading).rstrip("_0123456789"))
    return Column(role) if role else None


def _is_check(column: Column) -> bool:
    return column.role == "check" or column.role in KINDS


def _columns(table: Table, reading: Reading) -> list[Column | None]:
    place, headings = table.header
    columns = [_column(heading) for heading in headings]
    used = {index for row in table.rows for index, cell in enumerate(row.cells) if cell}
    seen = set()
    for index, (heading, column) in enumerate(zip(headings, columns, strict=True)):
        if column and column in seen and not _is_check(column):
            raise place.refusal(f"“{heading}” is a second column for the {column.variable or column.role}.")
        seen.add(column)
        if column and not heading.endswith(column.variable):
            reading.inform(place, f"“{heading}” was read as {column.role}.{column.variable}.")
        if not column and index in used:
            reading.warn(
                place,
                f"Column {index + 1} (“{heading}”) was left out. To carry it over, name it after a kind of "
                "check, such as contains_text, equals_text or llm_judge, or variables.NAME.",
            )
    return columns


def _filled(row: Row, columns: list[Column | None]) -> dict[Column, str]:
    return {column: cell for column, cell in zip(columns, row.cells, strict=False) if column and cell}


def _scenario_add(scenarios: Sequence, place: Place, cells: dict[Column, str]) -> Mapping:
    title = cells.get(Column("title")) or " ".join(cells.get(Column("input"), "").split())[:80]
    scenario = mapping_of(place, title=title, steps=Sequence(place))
    scenarios.add(scenario, Mark(place))
    return scenario


def _scenario_fill(scenario: Mapping, place: Place, cells: dict[Column, str], reading: Reading) -> None:
    for (role, variable), text in cells.items():
        if role in _GROUPS:
            values = {variable: text} if variable else _object(text, place, reading)
            scenario.put(role, scenario.get(role) or Mapping(place), Mark(place))
            for name, value in values.items():
                _put_once(scenario[role], name, value, place)
        elif role in _DOCUMENTS:
            _put_once(scenario, role, _object(text, place, reading), place)
        elif role in ("id", "title", "description"):
            _put_once(scenario, role, text, place)


def _object(text: str, place: Place, reading: Reading) -> Mapping:
    if not isinstance(value := json_read(text, place, reading), Mapping):
        raise place.refusal(f"“{text[:40]}” should be a JSON object.")
    return value


def _put_once(mapping: Mapping, key: str, value: Any, place: Place) -> None:
    if key not in mapping:
        mapping.put(key, value, Mark(place))
    elif mapping[key] != value:
        raise place.refusal(
            f"{key} differs from row {place_of(mapping, key).line}, but a scenario has only one."
        )


def _step_add(
    scenario: Mapping, row: Row, columns: list[Column | None], cells: dict[Column, str], reading: Reading
) -> None:
    checks = Sequence(row.place)
    for column, cell in zip(columns, row.cells, strict=False):
        for check in (
            _checks(column.role, cell, row.place, reading) if column and cell and _is_check(column) else ()
        ):
            checks.add(check, Mark(row.place))
    if Column("input") in cells:
        step = mapping_of(
            row.place, id=cells.get(Column("step_id")), input=cells[Column("input")], checks=checks
        )
        scenario["steps"].add(step, Mark(row.place))
    elif checks or Column("simulation") not in cells:
        raise row.place.refusal("this row has no input. Every row is one message of the user.")


def _checks(role: str, text: str, place: Place, reading: Reading) -> list[Any]:
    if role != "check":
        if role == "not_contains_text" and "\n" in text:
            raise place.refusal(
                "not_contains_text has several lines, and would pass unless an answer holds them all. "
                "Give each text a column of its own."
            )
        switched_off = _optional(role) and text.lower() in _NO
        return [] if switched_off else [_check(role, text, place, reading)]
    if text.startswith(("{", "[")):
        value = json_read(text, place, reading)
        return value if isinstance(value, list) else [value]
    return [_named_check(part, place, reading) for part in _parts(text)]


def _parts(text: str) -> list[str]:
    """A check that went unseen would become part of the text before it, which no answer holds."""
    parts, start = [], 0
    for match in _NEXT_CHECK.finditer(text):
        if _starts_a_check(*match.groups()):
            parts.append(text[start : match.start()].rstrip())
            start = match.end()
    return [*parts, text[start:]]


def _starts_a_check(before: str, words: str, after: str) -> bool:
    """Within a line, “polite tone” may be prose. A misspelt kind starts one too, to be refused."""
    name = plain_name(words).strip("_")
    if after == ":":
        return name in KINDS or ("_" in words.replace("-", "_") and name.startswith(_BEGINNINGS))
    return name in KINDS and (before == "\n" or "_" in words)


def _named_check(text: str, place: Place, reading: Reading) -> Mapping:
    kind, _, value = text.partition(":")
    if plain_name(kind) not in KINDS:
        raise place.refusal(
            f"“{text[:40]}” should start with a kind of check, as in “contains_text: refund”."
        )
    return _check(plain_name(kind), value.strip(), place, reading)


def _main_field(kind: str) -> str:
    fields = {field.alias or name for name, field in KINDS[kind].model_fields.items()}
    return next(name for name in _MAIN_FIELDS if name in fields)


def _optional(kind: str) -> bool:
    return _main_field(kind) in ("schema", "threshold")


def _check(kind: str, text: str, place: Place, reading: Reading) -> Mapping:
    check, field = mapping_of(place, kind=kind), _main_field(kind)
    if kind == "matches_pattern":
        check.put("max_match", MAX_MATCH)
    if kind == "tool_order":
        check.put(field, [name.strip() for name in text.split(",")])
    elif text and not (_optional(kind) and text.lower() in _YES):
        check.put(field, _object(text, place, reading) if field == "schema" else text)
    return check


def rows_of(scenarios: list[Json]) -> list[list[str]]:
    """The header and a row per step, from scenarios that leave their defaults out."""
    records = [record for scenario in scenarios for record in _records(scenario)]
    found = dict.fromkeys(name for record in records for name in record)
    first, last = ["scenario", "input"], ["scenario_id", "step_id"]
    rest = [name for name in found if name not in first + last]
    header = [*first, *sorted(rest, key=lambda name: not name.startswith("check")), *last]
    return [header, *([record.get(name, "") for name in header] for record in records)]


def _records(scenario: Json) -> list[dict[str, str]]:
    shared = {"scenario": scenario["title"], "scenario_id": scenario.get("id", "")}
    records = [shared | _step_cells(step) for step in scenario.get("steps", [])] or [shared]
    records[0] |= _scenario_cells(scenario)
    return records


def _step_cells(step: Json) -> dict[str, str]:
    checks = {f"check {number}": _check_cell(check) for number, check in enumerate(step.get("checks", []), 1)}
    return {"input": step["input"], "step_id": step.get("id", ""), **checks}


def _scenario_cells(scenario: Json) -> dict[str, str]:
    cells = {"description": scenario["description"]} if "description" in scenario else {}
    for role in filter(scenario.get, _DOCUMENTS):
        if role in _GROUPS and all(map(_fits_a_cell, scenario[role].values())):
            cells |= {f"{role}.{name}": value for name, value in scenario[role].items()}
        else:
            cells[role] = json.dumps(scenario[role], ensure_ascii=False)
    return cells


def _check_cell(check: Json) -> str:
    kind, field = check["kind"], _main_field(check["kind"])
    if len(check) == 1:
        return kind
    if set(check) == {"kind", field} and _fits_a_cell(check[field]) and len(_parts(check[field])) == 1:
        return f"{kind}: {check[field]}"
    return json.dumps(check, ensure_ascii=False)


def _fits_a_cell(value: Any) -> bool:
    return isinstance(value, str) and bool(value) and value == value.strip() and "\r" not in value
