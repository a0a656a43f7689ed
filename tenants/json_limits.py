"""Limits on JSON that hold before it is parsed. Parsed, three bytes can take seventy."""

from tenants.errors import TooLarge
from tenants.schemas import MAX_DEPTH

MAX_VALUES = 1_000_000
_CHUNK_BYTES = 2**20


def need_few_values(document: bytes, most: int = MAX_VALUES) -> None:
    """Outside its strings, JSON has a comma or an opening bracket before every value."""
    if len(document) <= most or _marks(document) <= most:
        return
    plain = document.replace(b"\\\\", b"").replace(b'\\"', b"")
    values = quotes = 0
    for start in range(0, len(plain), _CHUNK_BYTES):
        parts = plain[start : start + _CHUNK_BYTES].split(b'"')
        outside = b"0".join(parts[quotes % 2 :: 2])
        values += _marks(outside) - outside.count(b"[]") - outside.count(b"{}")
        quotes += len(parts) - 1
        if values > most:
            raise TooLarge(f"The JSON holds more than {most:,} values.")


def _marks(text: bytes) -> int:
    return text.count(b",") + text.count(b"[") + text.count(b"{")


def why_unreadable(error: object) -> str:
    """A parser's own bound on nesting lies past ours, so ours is the one to name."""
    deep = "recursion" in str(error) or "nesting depth" in str(error)
    return f"nested more than {MAX_DEPTH} levels deep" if deep else str(error)
