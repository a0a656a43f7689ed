"""Keeps credentials out of whatever another server sends back."""

import json
from collections.abc import Iterable, Mapping
from functools import lru_cache
from urllib.parse import quote, quote_plus

MASK = "[redacted]"
_PUBLIC_HEADERS = {"accept", "accept-language", "content-type", "user-agent"}


def redact(data: bytes, secrets: Iterable[str]) -> bytes:
    for spelling in _spellings(tuple(secrets)):
        data = data.replace(spelling, MASK.encode())
    return data


def redact_text(text: str, secrets: Iterable[str]) -> str:
    return redact(text.encode(errors="replace"), secrets).decode()


def header_secrets(headers: Mapping[str, str]) -> list[str]:
    """Each header's value, and the token in one such as `Bearer <token>`."""
    values = [value for name, value in headers.items() if name.lower() not in _PUBLIC_HEADERS]
    parts = [part for value in values for part in (value, value.rpartition(" ")[2])]
    return [part for part in parts if _could_be_a_credential(part)]


def _could_be_a_credential(value: str) -> bool:
    """Masking a value such as `2` or the stand-in key `anything` would corrupt ordinary answers."""
    return len(value) >= (12 if value.isalpha() else 8)


@lru_cache(maxsize=256)
def _spellings(secrets: tuple[str, ...]) -> list[bytes]:
    """As written, inside a JSON string and inside a URL; longest first, since one may hold another."""
    found = set()
    for secret in filter(None, secrets):
        escaped = json.dumps(secret)[1:-1]
        found |= {secret, escaped, escaped.replace("/", r"\/"), json.dumps(secret, ensure_ascii=False)[1:-1]}
        found |= {quote(secret, safe=""), quote(secret), quote_plus(secret)}
    return sorted((text.encode() for text in found), key=len, reverse=True)
