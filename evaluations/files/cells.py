"""A CSV or XLSX file as a header and rows of text."""

import re
from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

from evaluations.files.delimited import csv_rows
from evaluations.files.sources import Place, Reading, Source
from evaluations.files.workbooks import xlsx_sheets
from tenants.errors import TooLarge

MAX_ROWS = 50_000
_HEADER_WITHIN = 50

HeaderScore = Callable[[list[str]], int]


class Row(NamedTuple):
    place: Place
    cells: list[str]


class Table(NamedTuple):
    header: Row
    rows: list[Row]


def table_read(source: Source, reading: Reading, score: HeaderScore) -> Table | None:
    """The rows under the first row that scores as a header, or None if there is no such row."""
    table, skipped = None, list[tuple[Place, int | None]]()
    for rows in filter(None, _sheets(source, reading, score)):
        start = next((index for index, row in enumerate(rows[:_HEADER_WITHIN]) if score(row.cells)), None)
        if table or start is None:
            skipped.append((rows[0].place, start))
            continue
        table = _table(rows[start], rows[start + 1 :])
        for row in rows[:start]:
            reading.inform(row.place, "This row is above the header and was skipped.")
    for place, start in skipped if table else ():
        note = reading.inform if start is None else reading.warn
        note(place, "This sheet was left out: only the first sheet with a header is read.")
    return table


def _table(header: Row, rows: list[Row]) -> Table:
    for row in rows:
        if any(row.cells[len(header.cells) :]):
            raise row.place.refusal(
                "this row has more cells than the header. Put text with a separator in quotes."
            )
    return Table(header, [row for row in rows if row.cells != header.cells])


def _sheets(source: Source, reading: Reading, score: HeaderScore) -> list[list[Row]]:
    def header_fit(rows: Iterable[list[str]]) -> int:
        scores = (score([cell.strip() for cell in cells]) for cells in islice(rows, _HEADER_WITHIN))
        return next(filter(None, scores), 0)

    sheets = xlsx_sheets(source, reading) if source.suffix == ".xlsx" else [csv_rows(source, header_fit)]
    return [_filled(rows, reading) for rows in sheets]


def _filled(found: Iterable[tuple[Place, list[str]]], reading: Reading) -> list[Row]:
    rows: list[Row] = []
    for place, cells in found:
        reading.spend(len(cells) // 10 + sum(map(bool, cells)), sum(map(len, cells)))
        if any(texts := [re.sub(r"\r\n?", "\n", cell).strip() for cell in cells]):
            rows.append(Row(place, texts))
        if len(rows) > MAX_ROWS:
            raise TooLarge(f"{place.file} has more than {MAX_ROWS:,} rows. Split it.")
    return rows
