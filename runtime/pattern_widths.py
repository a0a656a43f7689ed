"""How long a hit of an RE2 pattern can be.

Python's own parser reads `[[:alpha:]]` and `a{,3}` differently, so this walks RE2's syntax.
It takes a pattern that RE2 has accepted. `None` stands for a part that can never match.
"""

import math
import re
from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

UNBOUNDED = math.inf


class Width(NamedTuple):
    shortest: float
    longest: float
    at_start: bool = False
    at_end: bool = False


Part = Width | None
EMPTY, CHARACTER = Width(0, 0), Width(1, 1)

_ESCAPE = r"\\(?:[pPx]\{[^}]*\}|[pP].|x..|[0-7]{1,3}|.)"
_COUNT = r"(?:0|[1-9][0-9]{0,8})"
# In a class, `[:alpha:]` is a name where a member starts, but not at the far end of a range.
_MEMBER = rf"\[:\^?[a-z]+:\]|\\[dDsSwW]|\\[pP](?:\{{[^}}]*\}}|.)|(?:{_ESCAPE}|.)(?:-(?:{_ESCAPE}|[^\]]))?"
_TOKEN = re.compile(
    rf"""\\Q(?P<quoted>.*?)(?:\\E|\Z)
      | \(\?(?P<flags>[a-zA-Z-]*)\)
      | (?P<open>\((?:\?P?<[^>]*>|\?(?P<scoped>[a-zA-Z-]*):)?)
      | (?P<repeat>[*+?]|\{{{_COUNT}(?:,{_COUNT}?)?\}})\??
      | \[\^?+(?>{_MEMBER})(?:(?!\])(?>{_MEMBER}))*+\]
      | {_ESCAPE}
      | .""",
    re.VERBOSE | re.DOTALL,
)
_REPEATS = {"*": (0, UNBOUNDED), "+": (1, UNBOUNDED), "?": (0, 1)}
_START, _END = Width(0, 0, at_start=True), Width(0, 0, at_end=True)
# What is not one character. `\C` is one byte, which may be only a part of one.
_SPECIAL = {r"\A": _START, r"\z": _END, r"\b": EMPTY, r"\B": EMPTY, r"\C": Width(0, 1)}


def measure(pattern: str) -> Part:
    tokens = list(_TOKEN.finditer(pattern))
    multiline = any("m" in (token["flags"] or token["scoped"] or "") for token in tokens)
    special = _SPECIAL | ({"^": EMPTY, "$": EMPTY} if multiline else {"^": _START, "$": _END})
    groups: list[list[list[Part]]] = [[[]]]  # Open groups, each a list of alternatives.
    for token in tokens:
        if token["open"]:
            groups.append([[]])
        elif token[0] == ")":
            closed = _group(groups.pop())
            groups[-1][-1].append(closed)
        elif token[0] == "|":
            groups[-1].append([])
        elif token["repeat"]:
            groups[-1][-1][-1] = _repeated(groups[-1][-1][-1], *_bounds(token["repeat"]))
        else:
            groups[-1][-1].extend(_atoms(token, special))
    return _group(groups[0])


def _atoms(token: re.Match[str], special: dict[str, Width]) -> Iterator[Width]:
    if token["quoted"] is not None:
        yield from (CHARACTER for _ in token["quoted"])
    elif token["flags"] is None:
        yield special.get(token[0], CHARACTER)


def _bounds(repeat: str) -> tuple[float, float]:
    if repeat in _REPEATS:
        return _REPEATS[repeat]
    counts = repeat.strip("{}").split(",")
    return int(counts[0]), int(counts[-1]) if counts[-1] else UNBOUNDED


def _repeated(part: Part, least: float, most: float) -> Part:
    if part is None or most == 0:
        return EMPTY if least == 0 else None
    longest = part.longest * most if part.longest else 0
    return Width(part.shortest * least, longest, part.at_start and least > 0, part.at_end and least > 0)


def _followed(first: Part, second: Part) -> Part:
    if not first or not second or (first.at_end and second.shortest) or (second.at_start and first.shortest):
        return None
    return Width(
        first.shortest + second.shortest,
        first.longest + second.longest,
        first.at_start or second.at_start,
        first.at_end or second.at_end,
    )


def _group(alternatives: list[list[Part]]) -> Part:
    possible = [part for parts in alternatives if (part := reduce(_followed, [EMPTY, *parts]))]
    if not possible:
        return None
    shortest, longest, at_start, at_end = zip(*possible, strict=True)
    return Width(min(shortest), max(longest), all(at_start), all(at_end))
