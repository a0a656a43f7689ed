"""Ids: a prefix and a ULID. They name things and grant nothing, so they need not be unguessable."""

from datetime import datetime
from random import getrandbits
from time import time_ns

from ulid_transform import bytes_to_ulid


def new_id(prefix: str) -> str:
    """The random part opens with the nanoseconds, so ids of one millisecond sort in order too."""
    milliseconds, nanoseconds = divmod(time_ns(), 1_000_000)
    return _id(prefix, milliseconds, nanoseconds << 60 | getrandbits(60))


def id_at(prefix: str, moment: datetime) -> str:
    """A new id that sorts as if it had been made then."""
    return _id(prefix, _milliseconds(moment), getrandbits(80))


def first_id(prefix: str, moment: datetime) -> str:
    """The lowest id of that millisecond, so that a range of time is a range of ids."""
    return _id(prefix, _milliseconds(moment), 0)


def _milliseconds(moment: datetime) -> int:
    return max(round(moment.timestamp() * 1e6) // 1000, 0)


def _id(prefix: str, milliseconds: int, tail: int) -> str:
    return f"{prefix}_{bytes_to_ulid((milliseconds << 80 | tail).to_bytes(16))}"
