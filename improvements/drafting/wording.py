"""Figures as a proposal states them."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count, QuerySet, Sum

from runtime.turns.models import Response
from tenants.schemas import Json


def share(part: float, whole: float) -> float:
    return round(part / whole, 4) if whole else 0


def percent(fraction: float) -> str:
    """Never rounded to all or nothing."""
    return "under 1%" if 0 < fraction < 0.01 else "over 99%" if 0.99 < fraction < 1 else f"{fraction:.0%}"


def counted(amount: float, noun: str) -> str:
    return f"{round(amount):,} {noun}{'' if round(amount) == 1 else 's'}"


def listed(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


@dataclass
class Toll:
    """What some turns came to. `cost_eur` is None unless each of them has a cost."""

    turns: int
    conversations: int
    cost_eur: float | None

    @classmethod
    def of(cls, turns: QuerySet[Response]) -> "Toll":
        total = turns.aggregate(
            turns=Count("*"),
            threads=Count("thread", distinct=True),
            priced=Count("cost_eur"),
            eur=Sum("cost_eur"),
        )
        known = total["turns"] and total["priced"] == total["turns"]
        return cls(total["turns"], total["threads"], round(float(total["eur"]), 4) if known else None)

    @property
    def figures(self) -> Json:
        return {"conversations": self.conversations, "cost_eur": self.cost_eur}

    def __str__(self) -> str:
        spent = (
            f", and those turns cost €{self.cost_eur:,.2f}" if self.cost_eur and self.cost_eur >= 0.01 else ""
        )
        turns = f"{counted(self.turns, 'turn')} in " if self.turns > self.conversations else ""
        return f"{turns}{counted(self.conversations, 'conversation')}{spent}"
