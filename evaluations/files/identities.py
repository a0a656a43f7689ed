"""Ids for a file that has none, so that its steps pair with those of earlier runs."""

from collections import defaultdict, deque
from hashlib import sha256
from itertools import count
from typing import Any
from unicodedata import normalize

from evaluations.suites.scenarios import Scenario
from tenants.schemas import Json


def ids_fill(scenarios: list[Scenario], stored: list[Json]) -> None:
    """A scenario takes the id of the stored one with its title, and a step of the one with its input."""
    _fill(scenarios, stored, "title", "evs_")
    steps = {scenario["id"]: scenario["steps"] for scenario in stored}
    for scenario in scenarios:
        _fill(scenario.steps, steps.get(scenario.id, []), "input", "evt_", scenario.id or "")


def _fill(items: list[Any], stored: list[Json], text: str, prefix: str, salt: str = "") -> None:
    taken = {item.id for item in items}
    free = defaultdict[str, deque[str]](deque)
    for known in stored:
        if known["id"] not in taken:
            free[normalize("NFC", known[text])].append(known["id"])
    taken.update(known["id"] for known in stored)
    attempts = defaultdict[str, "count[int]"](count)
    for item in (item for item in items if not item.id):
        words = normalize("NFC", getattr(item, text))
        derived = (prefix + _digest(f"{salt}\n{number}\n{words}") for number in attempts[words])
        item.id = free[words].popleft() if free[words] else next(new for new in derived if new not in taken)


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:20]
