"""Tells from a tool's name whether calling it hands the conversation to a person."""

import re
from functools import lru_cache

_PEOPLE = r"humans?|operator|person|staff|representative|live (?:agent|chat|support)|medewerker|mens"
_MOVES = r"transfer|hand ?(?:off|over)|connect|forward|route|request|(?:talk|speak) to|doorverb\w+|doorzetten"
_HANDS_OVER = re.compile(
    rf"\bescal(?:at|e+r)|^hand ?(?:off|over)$|^(?=.*\b(?:{_MOVES})\b).*\b(?:{_PEOPLE})\b(?! resources)"
)
_LOOKS_UP = re.compile(r"\b(?:get|list|search|find|check|read|lookup|zoek|status|policy)\b")


@lru_cache(maxsize=1024)
def hands_over(tool: str) -> bool:
    """By whole words: `connect_delivery` has no `live` in it, and `get_escalation_policy` only reads."""
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", tool[:200]).lower().strip()
    return bool(_HANDS_OVER.search(words)) and not _LOOKS_UP.search(words)
