"""CSV and XLSX as rows of text."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from datetime import date, time, timedelta
from itertools import chain, islice
from typing import Any, NamedTuple

from evaluations.files.sources import MAX_BYTES, Place, Reading, Source
from tenants.errors import Conflict, Refusal, TooLarge

MAX_UNZIPPED_BYTES = 50_000_000
MAX_ROWS = 50_000
MAX_XLSX_CELL = 32_767
_HEADER_WITHIN = 50
_DELIMITERS = ",;\t|"
# Apostrophes count too, so that taking one off again is exact.
_FORMULA = re.compile(r"'*(\s*[=+\-@＝＋－＠]|[\t\r])")
_XML_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_XML_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

csv.field_size_limit(MAX_BYTES)

HeaderScore = Callable[[list[str]], int]


class Row(NamedTuple):
    place: Place
    cells: list[str]


class Table(NamedTuple):
    header: Row
    rows: list[Row]


def table_read(source: Source, reading: Reading, score: HeaderScore) -> Table | None:
    """The rows under the first row that scores as a header, or None if there is no such row."""
    sheets = (
        _xlsx_sheets(source, reading) if source.suffix == ".xlsx" else [_csv_rows(source, reading, score)]
    )
    table, skipped = None, list[tuple[Place, int | None]]()
    for rows in filter(None, sheets):
        start = next((index for index, row in enumerate(rows[:_HEADER_WITHIN]) if score(row.cells)), None)
        if table or start is None:
            skipped.append((rows[0].place, start))
            continue
        table = Table(rows[start], [row for row in rows[start + 1 :] if row.cells != rows[start].cells])
        for row in rows[:start]:
            reading.inform(row.place, "This row is above the header and was skipped.")
    for place, start in skipped if table else ():
        note = reading.inform if start is None else reading.warn
        note(place, "This sheet was left out: only the first sheet with a header is read.")
    return table


def _row(place: Place, cells: list[str], reading: Reading) -> Row:
    reading.spend(len(cells) // 10 + sum(map(bool, cells)), sum(map(len, cells)))
    return Row(place, [re.sub(r"\r\n?", "\n", cell).strip() for cell in cells])


def _keep(rows: list[Row], row: Row) -> None:
    if len(rows) == MAX_ROWS:
        raise TooLarge(f"{row.place.file} has more than {MAX_ROWS:,} rows. Split it.")
    rows.append(row)


def _csv_rows(source: Source, reading: Reading, score: HeaderScore) -> list[Row]:
    text = source.text()
    delimiter = max(_DELIMITERS, key=lambda candidate: _best_header(text, candidate, score))
    rows, number = list[Row](), 0
    try:
        for number, cells in enumerate(_csv_reader(text, delimiter, strict=True), 1):
            if any(cell.strip() for cell in cells):
                _keep(rows, _row(Place(source.name, number, "row"), list(map(_restored, cells)), reading))
    except csv.Error as error:
        message = f'the quotes do not pair up ({error}). Inside a quoted cell, write a quote as "".'
        raise Place(source.name, number + 1, "row").refusal(message) from None
    return rows


def _csv_reader(text: str, delimiter: str, strict: bool) -> Iterator[list[str]]:
    return csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict
    )


def _best_header(text: str, delimiter: str, score: HeaderScore) -> int:
    rows = islice(_csv_reader(text[:100_000], delimiter, strict=False), _HEADER_WITHIN)
    return next(filter(None, (score([cell.strip() for cell in cells]) for cells in rows)), 0)


def _xlsx_sheets(source: Source, reading: Reading) -> list[list[Row]]:
    try:
        _check_expansion(source)
        sheets = _worksheets(source, results=True)
        files = [f"{source.name} [{sheet.title}]" if len(sheets) > 1 else source.name for sheet in sheets]
        blanks: list[set[str]] = [set() for _ in sheets]
        found = [_sheet_rows(*each, reading) for each in zip(sheets, files, blanks, strict=True)]
        if any(blanks):
            for each in zip(_worksheets(source, results=False), files, blanks, strict=True):
                _check_formulas(*each)
        return found
    except Refusal:
        raise
    except Exception as error:  # openpyxl has no error type of its own for a damaged file
        raise Place(source.name).refusal(f"this is not a readable XLSX workbook ({error}).") from None


def _check_expansion(source: Source) -> None:
    with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNZIPPED_BYTES:
            raise TooLarge(f"{source.name} unpacks to more than {MAX_UNZIPPED_BYTES // 10**6} MB.")


def _worksheets(source: Source, results: bool) -> list[Any]:
    from openpyxl import load_workbook

    sheets: list[Any] = load_workbook(io.BytesIO(source.data), read_only=True, data_only=results).worksheets
    for sheet in sheets:
        sheet.reset_dimensions()
    return sheets


def _sheet_rows(sheet: Any, file: str, blanks: set[str], reading: Reading) -> list[Row]:
    """`blanks` gets the cells that are stored without a value."""
    rows: list[Row] = []
    for number, cells in enumerate(sheet.rows, 1):
        if number > 2**20:
            raise Place(file).refusal("this sheet has more rows than a workbook can hold.")
        place = Place(file, number, "row")
        blanks.update(cell.coordinate for cell in cells if _is_blank(cell))
        if any((row := _row(place, [_cell_text(cell, place, reading) for cell in cells], reading)).cells):
            _keep(rows, row)
    return rows


def _is_blank(cell: Any) -> bool:
    return cell.value is None and cell.data_type == "n" and hasattr(cell, "row")


def _check_formulas(sheet: Any, file: str, blanks: set[str]) -> None:
    """Only a second reading tells an empty cell from a formula that was never calculated."""
    for cell in chain.from_iterable(sheet.rows):
        if cell.data_type == "f" and cell.coordinate in blanks:
            raise Place(file, cell.row, "row").refusal(
                f"the formula in {cell.coordinate} has no saved result. Recalculate it, or make it text."
            )


def _cell_text(cell: Any, place: Place, reading: Reading) -> str:
    value = cell.value
    if cell.data_type == "e":
        raise place.refusal(f"{cell.coordinate} holds the error {value}.")
    if isinstance(value, date | time | timedelta):
        text = str(value).removesuffix(" 00:00:00")
        reading.inform(place, f"{cell.coordinate} holds a date or time and was read as {text}.")
        return text
    if isinstance(value, int | float):
        return str(value).lower() if isinstance(value, bool) else _number_text(value, cell.number_format)
    return _XML_ESCAPE.sub(lambda match: chr(int(match[1], 16)), value or "")


def _number_text(value: float, number_format: str) -> str:
    """As the sheet shows it, so that 007, 1.50 and 15% stay what was typed."""
    if not (shown := re.fullmatch(r"(0{1,30})(?:\.(0{1,30}))?(%?)", number_format)):
        return str(value).removesuffix(".0")
    whole, decimals, percent = shown[1], shown[2] or "", shown[3]
    width = len(whole) + len(decimals) + bool(decimals)
    return f"{value * 100 if percent else value:0{width}.{len(decimals)}f}{percent}"


def _neutralised(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _restored(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def csv_write(rows: Iterable[Iterable[Any]]) -> bytes:
    """With a byte order mark, without which Excel does not read UTF-8."""
    output = io.StringIO()
    csv.writer(output).writerows(map(_neutralised, row) for row in rows)
    return output.getvalue().encode("utf-8-sig")


def xlsx_write(rows: Iterable[Iterable[str]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import DEFAULT_FONT, Alignment, Font, NamedStyle

    book, output, wrapped = Workbook(), io.BytesIO(), Alignment(wrap_text=True, vertical="top")
    book.add_named_style(NamedStyle("Text", font=DEFAULT_FONT, alignment=wrapped, number_format="@"))
    sheet = book.worksheets[0]
    for number, row in enumerate(rows, 1):
        for column, text in enumerate(row, 1):
            cell = sheet.cell(number, column, _xlsx_text(text, number))
            cell.data_type, cell.style = "s", "Text"
    for heading in sheet[1]:
        heading.font, sheet.column_dimensions[heading.coordinate[:-1]].width = Font(bold=True), 36
    sheet.freeze_panes = "A2"
    book.save(output)
    return output.getvalue()


def _xlsx_text(text: str, row: int) -> str:
    escaped = _XML_UNSAFE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    if len(escaped) > MAX_XLSX_CELL:
        raise Conflict(f"Row {row} has a text longer than an XLSX cell holds. Export as YAML, JSON or CSV.")
    return escaped
