"""A month's spending, read from the totals per day, so its cost does not grow with the calls."""

from calendar import monthrange
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from django.db.models import QuerySet, Sum

from tenants.keys.models import Key
from tenants.organisations.models import Organisation
from tenants.usage.ledger import month_start
from tenants.usage.models import Spend

NEARLY = Decimal("0.8")


@dataclass(frozen=True)
class Total:
    scope: Key | Organisation
    cost: Decimal = Decimal(0)
    held: Decimal = Decimal(0)
    calls: int = 0
    unpriced: int = 0

    @property
    def known_cost(self) -> Decimal | None:
        return None if self.calls and self.calls == self.unpriced else self.cost

    @property
    def share(self) -> Decimal | None:
        """How much of the cap is used; None without one."""
        cap = self.scope.monthly_cost_cap_eur
        return None if cap is None else (self.cost + self.held) / cap if cap else Decimal(1)

    @property
    def tone(self) -> str:
        share = self.share or 0
        return "bad" if share >= 1 else "warn" if share >= NEARLY else ""


def month_totals(scopes: Sequence[Key | Organisation], month: date | None = None) -> list[Total]:
    days = _spend(month or month_start()).filter(scope_id__in=[scope.id for scope in scopes])
    sums = days.values_list("scope_id").annotate(
        Sum("cost_eur"), Sum("held_eur"), Sum("calls"), Sum("unpriced_calls")
    )
    found = {scope_id: figures for scope_id, *figures in sums}
    return [Total(scope, *found.get(scope.id, ())) for scope in scopes]


def day_totals(scope: Key | Organisation, month: date) -> dict[date, Total]:
    days = _spend(month).filter(scope_id=scope.id)
    found = {
        each.day: Total(scope, each.cost_eur, each.held_eur, each.calls, each.unpriced_calls) for each in days
    }
    return {day: found.get(day, Total(scope)) for day in _days(month)}


def _days(month: date) -> list[date]:
    return [month.replace(day=day + 1) for day in range(monthrange(month.year, month.month)[1])]


def _spend(month: date) -> QuerySet[Spend]:
    return Spend.objects.filter(day__range=(month, _days(month)[-1]))
