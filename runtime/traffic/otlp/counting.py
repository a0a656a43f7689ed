"""Limits on protobuf that hold before it is parsed. Parsed, an empty span's two bytes take 160."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from runtime.traffic.otlp.spans import MAX_VALUES, need_few_spans
from tenants.errors import TooLarge

# So few messages do no harm, and most exports need no counting.
FREE_MESSAGES = 500_000

_VARINT, _SIZED, _FIXED_BYTES = 0, 2, {1: 8, 5: 4}
_SPANS = 2  # Their field in ScopeSpans.
_NO_SIZED_TAG = bytes(byte for byte in range(256) if byte & 7 != _SIZED)


def need_few_fields(body: bytes, descriptor: Any) -> None:
    """Raises LookupError or RecursionError for what is not protobuf."""
    # Every message follows a byte whose lowest bits say that a size comes next.
    if len(body.translate(None, _NO_SIZED_TAG)) > FREE_MESSAGES:
        _Count(body).walk(0, len(body), descriptor)


@dataclass(slots=True)
class _Count:
    body: bytes
    fields: int = 0
    spans: int = 0

    def walk(self, at: int, end: int, descriptor: Any) -> None:
        body, inner, of_spans = self.body, _messages_in(descriptor), descriptor.name == "ScopeSpans"
        while at < end:
            self.fields += 1
            if self.fields > MAX_VALUES:
                raise TooLarge(f"An export may hold {MAX_VALUES:,} values. Send smaller batches.")
            tag, at = _varint(body, at)
            if tag & 7 == _SIZED:
                size, at = _varint(body, at)
                if of_spans and tag >> 3 == _SPANS:
                    self.spans += 1
                    need_few_spans(self.spans)
                if size and tag >> 3 in inner:
                    self.walk(at, at + size, inner[tag >> 3])
                at += size
            else:
                at = _varint(body, at)[1] if tag & 7 == _VARINT else at + _FIXED_BYTES[tag & 7]


@cache
def _messages_in(descriptor: Any) -> dict[int, Any]:
    return {field.number: field.message_type for field in descriptor.fields if field.message_type}


def _varint(body: bytes, at: int) -> tuple[int, int]:
    if (value := body[at]) < 128:
        return value, at + 1
    value = 0
    for place in range(10):
        value |= (body[at + place] & 127) << 7 * place
        if body[at + place] < 128:
            return value, at + place + 1
    raise LookupError("A number does not end")
