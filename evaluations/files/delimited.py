"""CSV, read as people save it and written so that no cell is a formula."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from evaluations.files.sizes import MAX_BYTES
from evaluations.files.sources import Place, Source

_DELIMITERS = ",;\t|"
# Apostrophes count too, so that taking one off again is exact.
_FORMULA = re.compile(r"'*(\s*[=+\-@＝＋－＠]|[\t\r])")

csv.field_size_limit(MAX_BYTES)


def csv_rows(source: Source, fit: Callable[[Iterator[list[str]]], int]) -> Iterator[tuple[Place, list[str]]]:
    """The delimiter is the one whose rows `fit` best."""
    text, number = source.text(), 0
    if text.lstrip().startswith("```"):
        raise Place(source.name).refusal("take out the ``` lines around the table.")
    delimiter = max(_DELIMITERS, key=lambda each: fit(_reader(text[:100_000], each, strict=False)))
    try:
        for number, cells in enumerate(_reader(text, delimiter, strict=True), 1):
            if any(cell.strip() for cell in cells):
                yield Place(source.name, number, "row"), list(map(_restored, cells))
    except csv.Error as error:
        message = f'the quotes do not pair up ({error}). Inside a quoted cell, write a quote as "".'
        raise Place(source.name, number + 1, "row").refusal(message) from None


def _reader(text: str, delimiter: str, strict: bool) -> Iterator[list[str]]:
    return csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict
    )


def _neutralised(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _restored(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def csv_write(rows: Iterable[Iterable[Any]]) -> bytes:
    """With a byte order mark, without which Excel does not read UTF-8."""
    output = io.StringIO()
    csv.writer(output).writerows(map(_neutralised, row) for row in rows)
    return output.getvalue().encode("utf-8-sig")
