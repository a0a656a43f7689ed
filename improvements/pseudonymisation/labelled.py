"""Fields in text that is not JSON: a cut-off result, XML, a query, lines of `key: value`, a table."""

import re
from collections.abc import Iterator

from improvements.pseudonymisation import fields, lexicon, numbers
from improvements.pseudonymisation.spans import Kind, Span
from improvements.pseudonymisation.tokens import PARTICLES

_QUOTED = re.compile(r"""\b(?P<key>\w{2,40})["']?\ ?[:=]\ ?(["'])(?P<it>[^\n]{1,200}?)\2(?!\w)""")
_ELEMENT = re.compile(r"<(?:\w{1,20}:)?(?P<key>\w{2,40})(?: [^<>\n]{0,200})?>(?P<it>[^<\n]{1,200})</")
_UNQUOTED = (
    re.compile(r"""\b(?P<key>\w{2,40})(?:=|["']: ?)(?P<it>[^\s&,;"'(){}\[\]<>]{1,80}(?<!\.))"""),
    re.compile(r"\((?P<key>\w{2,40})\)=\((?P<it>[^()\n]{1,80})\)"),  # As PostgreSQL words a duplicate.
    re.compile(r"(?m)^[ *•-]{0,12}(?P<key>\w[\w -]{1,40})\*{0,2}:\*{0,2} {1,20}(?P<it>\S[^\n]{0,79}?)\s?$"),
    re.compile(r"(?m)^\|[ *]{0,40}(?P<key>\w[\w -]{1,40}?)[ *]{0,40}\| {0,40}+(?P<it>[^|\n]{1,80})\|\s?$"),
)
_CELLS = {
    mark: re.compile(rf'(?:^|(?<=[{mark}])) *+(?:"(?P<quoted>[^"]*+)"|(?P<bare>[^{mark}]*+))')
    for mark in "|\t;,"
}
_HEADING = re.compile(r"[\w -]{0,40}")
_LONGEST_NAME = 5


def find_quoted(text: str) -> Iterator[Span]:
    for pattern in (_QUOTED, _ELEMENT) if '"' in text or "'" in text or "</" in text else ():
        for match in pattern.finditer(text):
            if kind := fields.kind_of(match["key"]):
                yield Span(*match.span("it"), kind)


def find_unquoted(text: str) -> Iterator[Span]:
    """Weaker evidence, since prose has colons and commas too."""
    for pattern in _UNQUOTED if ":" in text or "=" in text or "|" in text else ():
        for match in pattern.finditer(text):
            yield from _value(fields.kind_of(match["key"]), match["it"], match.start("it"))
    if "\n" in text:
        yield from _tables(text)


def _value(kind: Kind | None, value: str, start: int) -> Iterator[Span]:
    """A form that an agent sends has `Last name: required`, and a result `Order number: not found`."""
    if kind is None or not (value := value.rstrip()) or fields.kind_of(value):
        return
    numbered, words = any(map(str.isdigit, value)), re.findall(r"[^\W\d_]{2,}", value)
    if kind is Kind.PERSON:
        fits = 0 < len(words) <= _LONGEST_NAME and all(map(_could_be_a_name, words))
    elif kind is Kind.ADDRESS:
        fits = numbered or (value[0].isupper() and words != [] and words[-1][0].isupper())
    else:
        fits = numbered and all(re.search(r"\d", part) for part in value.split())
    if fits:
        label = numbers.label_length(value) if kind is Kind.ID else 0
        yield Span(start + label, start + len(value), kind, guess=kind is Kind.ADDRESS and not numbered)


def _could_be_a_name(written: str) -> bool:
    word = lexicon.entry(written)
    return word.listed or word.frequency < lexicon.FAMILIAR or written.lower() in PARTICLES


def _tables(text: str) -> Iterator[Span]:
    """CSV or Markdown: a line of headings, then lines with as many cells."""
    mark, kinds = "", list[Kind | None]()
    for line in re.finditer(r"[^\r\n]+", text):
        cells = list(_CELLS[mark].finditer(line[0])) if mark else []
        if not mark or len(cells) != len(kinds):
            mark, kinds = _headings(line[0])
            continue
        for kind, cell in zip(kinds, cells, strict=True):
            part = cell.lastgroup or 0
            yield from _value(kind, cell[part], line.start() + cell.start(part))


def _headings(line: str) -> tuple[str, list[Kind | None]]:
    if mark := next((mark for mark in _CELLS if mark in line), ""):
        names = [cell[cell.lastgroup or 0].strip(" *") for cell in _CELLS[mark].finditer(line)]
        if all(map(_HEADING.fullmatch, names)) and any(kinds := fields.kinds_of(names)):
            return mark, kinds
    return "", []
