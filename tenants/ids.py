import os
from datetime import datetime

from ulid import ULID


def new_id(prefix: str) -> str:
    return f"{prefix}_{ULID()}"


def id_at(prefix: str, moment: datetime) -> str:
    """A new id that sorts as if it had been made then."""
    return _id(prefix, moment, os.urandom(10))


def first_id(prefix: str, moment: datetime) -> str:
    """The lowest id of that millisecond, so that a range of time is a range of ids."""
    return _id(prefix, moment, bytes(10))


def _id(prefix: str, moment: datetime, tail: bytes) -> str:
    milliseconds = max(round(moment.timestamp() * 1e6) // 1000, 0)
    return f"{prefix}_{ULID(milliseconds.to_bytes(6) + tail)}"
