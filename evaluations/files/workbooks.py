"""XLSX, read and written as rows of text."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date, time, timedelta
from itertools import chain
from math import isclose
from typing import Any

from evaluations.files.sources import Place, Reading, Source
from tenants.errors import Conflict, Refusal, TooLarge

MAX_UNZIPPED_BYTES = 50_000_000
MAX_XLSX_CELL = 32_767
_XML_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_XML_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def xlsx_sheets(source: Source, reading: Reading) -> Iterator[Iterator[tuple[Place, list[str]]]]:
    """The rows of each sheet. They must be read before the next sheet is asked for."""
    with _readable(source):
        _check_expansion(source)
        sheets = _worksheets(source, results=True)
        files = [f"{source.name} [{sheet.title}]" if len(sheets) > 1 else source.name for sheet in sheets]
        blanks: list[set[str]] = [set() for _ in sheets]
        for each in zip(sheets, files, blanks, strict=True):
            yield _sheet_rows(source, *each, reading)
        if any(blanks):
            for each in zip(_worksheets(source, results=False), files, blanks, strict=True):
                _check_formulas(*each)


@contextmanager
def _readable(source: Source) -> Iterator[None]:
    try:
        yield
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


def _sheet_rows(
    source: Source, sheet: Any, file: str, blanks: set[str], reading: Reading
) -> Iterator[tuple[Place, list[str]]]:
    """`blanks` gets the cells that are stored without a value."""
    with _readable(source):
        for number, cells in enumerate(sheet.rows, 1):
            if number > 2**20:
                raise Place(file).refusal("this sheet has more rows than a workbook can hold.")
            place = Place(file, number, "row")
            blanks.update(cell.coordinate for cell in cells if _is_blank(cell))
            yield place, [_cell_text(cell, place, reading) for cell in cells]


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
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return _number_text(cell, place, reading)
    return _XML_ESCAPE.sub(lambda match: chr(int(match[1], 16)), value or "")


def _number_text(cell: Any, place: Place, reading: Reading) -> str:
    """As the sheet shows it, so that 007, 1.50 and 15% stay what was typed. It is never rounded."""
    plain = str(cell.value).removesuffix(".0")
    if shown := re.fullmatch(r"(0{1,30})(?:\.(0{1,30}))?(%?)", cell.number_format):
        whole, decimals, percent = shown[1], shown[2] or "", shown[3]
        value = cell.value * 100 if percent else cell.value
        text = f"{value:0{len(whole) + len(decimals) + bool(decimals)}.{len(decimals)}f}"
        if isclose(float(text), value):
            return text + percent
    if cell.number_format not in ("General", "@"):
        reading.inform(place, f"{cell.coordinate} was read as the number {plain}, without its format.")
    return plain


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
