"""Dates as people write them in English and Dutch. Only birth dates are personal."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime

from improvements.pseudonymisation.spans import Kind, Span

MONTHS = (
    "jan(?:uar[yi])?",
    "feb(?:ruar[yi])?",
    "(?:mar(?:ch)?|maart|mrt)",
    "apr(?:il)?",
    "(?:may|mei)",
    "jun[ei]?",
    "jul[yi]?",
    "aug(?:ust(?:us)?)?",
    "sep(?:t(?:ember)?)?",
    "o[ck]t(?:ober)?",
    "nov(?:ember)?",
    "dec(?:ember)?",
)
MONTH = rf"(?:{'|'.join(MONTHS)})"
_DAY, _YEAR = r"[0-3]?\d(?:st|nd|rd|th|ste|de|e)?", r"(?:19|20)\d\d"
DATE = re.compile(
    rf"""(?<![\w+])(?<!\d[-./])(?:
        {_YEAR}[-/.][01]?\d[-/.][0-3]?\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{{1,9}})?)?(?:Z|[+-]\d\d:?\d\d)?)?
      | [0-3]?\d(?P<mark>[-/.])[0-3]?\d(?P=mark)(?:{_YEAR}|['’]?\d\d)
      | [0-3]?\d\ [01]?\d\ {_YEAR}(?!\ \d)
      | {_DAY}[ -]?(?:of\ )?{MONTH}(?:\.?,?[ -]?(?:{_YEAR}|'\d\d))?
      | {MONTH}\.?\ (?:{_YEAR}|(?:the\ )?{_DAY}(?:,?\ {_YEAR})?)
    )(?!\w|[-/.]\d)""",
    re.I | re.X,
)
BIRTH = r"\bborn\b|birth|\bd\.?o\.?b\b|\bb-?day|geboren|geboorte|\bgeb\.|verjaardag|\bjarig"
_BIRTH = re.compile(BIRTH, re.I)
_BARE = re.compile(
    rf"(?:{BIRTH})[^\d\n.?]{{0,20}}(\d{{8}}|\d{{6}}|{_YEAR}|\d\d?[-/]\d\d?)(?![-/.]?\d|\w)",
    re.I,
)
# Nobody writes to support about a day this long ago, unless they were born on it.
YEARS_AGO = 15


def identity(written: str) -> str:
    """The same for one day in any notation. Day and month may be swapped, as they are between countries."""
    numbers = [int(number) for number in re.findall(r"\d{1,4}", written)[:3]]
    numbers += [index for index, month in enumerate(MONTHS, 1) if re.search(month, written, re.I)]
    return " ".join(map(str, sorted(number % 100 for number in numbers)))


def _is_birth(match: re.Match[str]) -> bool:
    before = match.string[max(0, match.start() - 45) : match.start()]
    if _BIRTH.search(re.split(r"\d{4}", before)[-1]):
        return True
    year = re.search(_YEAR, match[0])
    return bool(year) and identity(match[0]).count(" ") == 2 and _is_long_ago(year[0] if year else "")


def _is_long_ago(year: str) -> bool:
    return int(year) <= datetime.now(UTC).year - YEARS_AGO


def find(text: str) -> Iterator[Span]:
    for match in DATE.finditer(text):
        yield Span(*match.span(), Kind.BIRTH_DATE if _is_birth(match) else None)
    for match in _BARE.finditer(text):
        yield Span(*match.span(1), Kind.BIRTH_DATE)
