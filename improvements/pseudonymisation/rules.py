"""A pattern for one kind of personal data."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from improvements.pseudonymisation.spans import Kind, Span


class Rule(NamedTuple):
    kind: Kind
    hint: re.Pattern[str]
    pattern: re.Pattern[str]


def rule(kind: Kind, hint: str, pattern: str) -> Rule:
    """The verbose `pattern` runs only where the lower case holds `hint`. It masks group `it`, or all."""
    return Rule(kind, re.compile(hint), re.compile(pattern, re.X))


def apply(rules: Iterable[Rule], text: str) -> Iterator[Span]:
    lower = text.lower()
    for kind, hint, pattern in rules:
        for match in pattern.finditer(text) if hint.search(lower) else ():
            yield Span(*match.span("it" if "it" in pattern.groupindex else 0), kind)
