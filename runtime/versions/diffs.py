"""The difference between two texts, by line and by word."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Literal, NamedTuple

from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import ngettext

from runtime.versions.matching import Matcher

CONTEXT = 3
_WORD = re.compile(r"\w+ ?|\s+|. ?")


class Line(NamedTuple):
    kind: Literal["same", "removed", "added", "gap"]
    text: str


def marked(before: str, after: str, tags: tuple[str, str] = ("del", "ins")) -> tuple[SafeString, SafeString]:
    """Both texts as HTML, with the words that differ marked."""
    left, right = [], []
    for equal, old, new in _runs(_WORD.findall(before), _WORD.findall(after)):
        left.append(_html("".join(old), None if equal else tags[0]))
        right.append(_html("".join(new), None if equal else tags[1]))
    return mark_safe("".join(left)), mark_safe("".join(right))


def lines_between(before: list[str], after: list[str]) -> list[Line]:
    lines: list[Line] = []
    runs = list(_runs(before, after))
    for index, (equal, old, new) in enumerate(runs):
        lines += _folded(old, index > 0, index < len(runs) - 1) if equal else _replaced(old, new)
    return lines


def _html(text: str, tag: str | None) -> str:
    return f"<{tag}>{escape(text)}</{tag}>" if tag and text else escape(text)


def _runs(before: Sequence[str], after: Sequence[str]) -> Iterator[tuple[bool, Sequence[str], Sequence[str]]]:
    start = _common(before, after)
    end = _common(before[start:][::-1], after[start:][::-1])
    old, new = before[start : len(before) - end], after[start : len(after) - end]
    if start:
        yield True, before[:start], before[:start]
    for tag, a, b, c, d in Matcher(old, new).get_opcodes():
        yield tag == "equal", old[a:b], new[c:d]
    if end:
        yield True, before[-end:], before[-end:]


def _common(first: Sequence[str], second: Sequence[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, first, second)))


def _folded(same: Sequence[str], after_change: bool, before_change: bool) -> list[Line]:
    lines = [Line("same", text) for text in same]
    head, tail = CONTEXT * after_change, CONTEXT * before_change
    hidden = len(lines) - head - tail
    if hidden < 2:
        return lines
    note = ngettext("%(count)d unchanged line", "%(count)d unchanged lines", hidden) % {"count": hidden}
    return [*lines[:head], Line("gap", note), *lines[head + hidden :]]


def _replaced(old: Sequence[str], new: Sequence[str]) -> list[Line]:
    if len(old) == len(new):
        old, new = zip(*(marked(a, b, ("mark", "mark")) for a, b in zip(old, new, strict=True)), strict=True)
    return [*(Line("removed", text) for text in old), *(Line("added", text) for text in new)]
