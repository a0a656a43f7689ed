"""A turn while it is being made, and once it is done."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from runtime.catalogue.calls import TOKEN_COUNTS
from runtime.llm.types import Message, Usage
from runtime.memory.models import Memory
from runtime.turns.models import Response, Trace
from tenants.errors import Refusal
from tenants.schemas import Json


class TurnFailed(Exception):
    """The agent itself gave no usable answer."""


@dataclass
class Work:
    """What a turn has gathered so far. It is stored however the turn ends.

    `seconds` counts the model and the tools, and no wait for a slot, a retry or our own database.
    """

    messages: list[Message]
    system: str | None = None
    seconds: float = 0
    usages: list[Usage | None] = field(default_factory=list)
    costs: list[Decimal | None] = field(default_factory=list)
    fields: Json = field(default_factory=dict)
    details: Json = field(default_factory=dict)
    remembered: list[Json] = field(default_factory=list)

    def totals(self) -> Json:
        tokens = {name: total([getattr(usage, name, None) for usage in self.usages]) for name in TOKEN_COUNTS}
        latency = round(self.seconds * 1000) if self.usages else None
        return tokens | {"cost_eur": total(self.costs), "latency_ms": latency}


@dataclass
class Turn:
    """Unsaved rows. `refusal` is set when the turn errored."""

    response: Response
    trace: Trace
    memories: list[Memory]
    refusal: Refusal | None


def total(parts: list[Any]) -> Any:
    """Unknown as soon as one part is."""
    return sum(parts) if parts and None not in parts else None
