"""A set of values to be found again in any text, whatever their case, accents or punctuation."""

import re
from collections.abc import Iterator
from typing import Any

from improvements.pseudonymisation.lexicon import fold
from improvements.pseudonymisation.spans import Kind, Span

_PIECE = re.compile(r"(?:[^\W\d_][\u0300-\u036f]*)+|\d+")
LONGEST = 24  # Pieces of one value; a longer one is found by its beginning.
WIDEST_GAP = 3


def pieces(value: str) -> list[str]:
    return [fold(piece) for piece in _PIECE.findall(value)]


class Terms:
    def __init__(self) -> None:
        self._root: dict[str | None, Any] = {}

    def add(self, value: str, kind: Kind | None, *, capitalised: bool = False) -> None:
        """A `capitalised` value is an everyday word too, and is left alone in lower case."""
        node = self._root
        for piece in pieces(value)[:LONGEST]:
            node = node.setdefault(piece, {})
        if node is not self._root:
            first_kind, only_capitalised = node.get(None, (kind, True))
            node[None] = first_kind, capitalised and only_capitalised

    def find(self, text: str) -> Iterator[Span]:
        matches = list(_PIECE.finditer(text)) if self._root else []
        words, reached = [fold(match[0]) for match in matches], 0
        for index, word in enumerate(words):
            if word in self._root and matches[index].start() >= reached:
                ahead = slice(index, index + LONGEST)
                if span := self._longest(matches[ahead], words[ahead]):
                    reached = span.end
                    yield span

    def _longest(self, matches: list[re.Match[str]], words: list[str]) -> Span | None:
        node, found, start, end = self._root, None, matches[0].start(), matches[0].start()
        for match, word in zip(matches, words, strict=True):
            if word not in node or match.start() - end > WIDEST_GAP:
                break
            node, end = node[word], match.end()
            if (
                None in node
                and not (node[None][1] and matches[0][0].islower())
                and _stands(match.string, start, end)
            ):
                found = Span(start, end, node[None][0])
        return found


def _stands(text: str, start: int, end: int) -> bool:
    """A short value is not found inside a longer code or number."""
    around = text[max(0, start - 1) : start] + text[end : end + 1]
    return end - start > 3 or not any(character.isalnum() for character in around)
