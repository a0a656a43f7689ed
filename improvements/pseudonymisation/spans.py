"""A stretch of text that is personal, and the placeholders that stand in for it."""

import json
import re
from collections.abc import Iterable
from enum import StrEnum
from typing import Any, NamedTuple


class Kind(StrEnum):
    PERSON = "PERSON"
    EMAIL = "EMAIL"
    PHONE = "PHONE"
    ADDRESS = "ADDRESS"
    POSTCODE = "POSTCODE"
    BIRTH_DATE = "BIRTH_DATE"
    IBAN = "IBAN"
    CARD = "CARD"
    NATIONAL_ID = "NATIONAL_ID"
    LINK = "LINK"
    IP = "IP"
    SECRET = "SECRET"
    ID = "ID"
    TERM = "TERM"


PLACEHOLDER = re.compile(rf"<(?:{'|'.join(Kind)})_\d{{1,9}}>")


class Span(NamedTuple):
    """A span without a kind shields its text from weaker rules. A guess is masked, but proves nothing."""

    start: int
    end: int
    kind: Kind | None
    guess: bool = False


def placeholders(value: Any) -> list[str]:
    """The distinct placeholders in a JSON value, keys included, in order of appearance."""
    return list(dict.fromkeys(PLACEHOLDER.findall(json.dumps(value, default=str))))


def disjoint(spans: Iterable[Span], length: int) -> list[Span]:
    """In text order. Of two that overlap the earlier wins; what sticks out of a personal one stays masked."""
    taken, chosen = bytearray(length), []
    for span in spans:
        start = taken.find(0, span.start, span.end)
        if span.kind is None and taken.find(1, span.start, span.end) >= 0:
            continue
        while start >= 0:
            end = stop if (stop := taken.find(1, start, span.end)) >= 0 else span.end
            taken[start:end] = b"\1" * (end - start)
            chosen.append(span._replace(start=start, end=end))
            start = taken.find(0, end, span.end)
    return sorted(chosen, key=lambda span: span.start)
