"""Booking usage, and reading what has been spent."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from django.db import connection, transaction
from django.db.models import Sum
from django.utils import timezone

from tenants.actors import Actor
from tenants.bulk import copy_in
from tenants.usage.models import Reservation, Spend, UsageLine

_ADD = """
    INSERT INTO tenants_spend AS s (scope_id, day, cost_eur, held_eur, calls, unpriced_calls)
    SELECT * FROM unnest(%s::text[], %s::date[], %s::numeric[], %s::numeric[], %s::bigint[], %s::bigint[])
    ON CONFLICT (scope_id, day) DO UPDATE SET
        cost_eur = s.cost_eur + excluded.cost_eur, held_eur = s.held_eur + excluded.held_eur,
        calls = s.calls + excluded.calls, unpriced_calls = s.unpriced_calls + excluded.unpriced_calls
"""


@dataclass(slots=True)
class Booking:
    """A finished call: its usage line, if it used any, and the reservation that it settles."""

    scope_ids: list[str]
    line: UsageLine | None
    reservation: Reservation | None


def usage_book(bookings: Sequence[Booking]) -> None:
    """Safe to repeat after a commit whose outcome was lost with the connection."""
    if not bookings:
        return
    with transaction.atomic():
        lines = [booking.line for booking in bookings if booking.line]
        tried = [line.id for line in lines if not line._state.adding]
        booked = set(UsageLine.objects.filter(id__in=tried).values_list("id", flat=True))
        copy_in([line for line in lines if line.id not in booked])
        _add_to_spend(booking for booking in bookings if booking.line and booking.line.id not in booked)
        Reservation.objects.filter(id__in=[b.reservation.id for b in bookings if b.reservation]).delete()


def _add_to_spend(bookings: Iterable[Booking]) -> None:
    totals: dict[tuple[str, date], list[Any]] = defaultdict(lambda: [Decimal(0), Decimal(0), 0, 0])
    for booking in bookings:
        assert booking.line
        cost = booking.line.cost_eur
        for scope_id in booking.scope_ids:
            total = totals[scope_id, booking.line.created_at.date()]
            total[0] += cost or 0
            total[1] += booking.reservation.amount_eur if cost is None and booking.reservation else 0
            total[2] += 1
            total[3] += cost is None
    # Sorted, so that two writers take the row locks in one order.
    rows = sorted((*key, *total) for key, total in totals.items())
    if rows:
        with connection.cursor() as cursor:
            cursor.execute(_ADD, [list(column) for column in zip(*rows, strict=True)])


def month_start() -> date:
    return timezone.now().date().replace(day=1)


def month_spend(scope_ids: Iterable[str]) -> dict[str, Decimal]:
    """What counts against each scope's cap this month."""
    days = Spend.objects.filter(scope_id__in=list(scope_ids), day__gte=month_start())
    totals = days.values_list("scope_id").annotate(total=Sum("cost_eur") + Sum("held_eur"))
    return defaultdict(Decimal, totals)


def caps_of(actor: Actor) -> dict[str, Decimal]:
    return {b.id: b.monthly_cost_cap_eur for b in actor.bounds if b.monthly_cost_cap_eur is not None}


def budget_left(actor: Actor) -> Decimal | None:
    """What the month still has under the tightest cap; None without a cap."""
    caps = caps_of(actor)
    spent = month_spend(caps)
    return min((cap - spent[scope_id] for scope_id, cap in caps.items()), default=None)


def job_costs(job_ids: Iterable[str]) -> dict[str, Decimal | None]:
    """The cost of each job that made a call; None where any call's cost is unknown."""
    days = Spend.objects.filter(scope_id__in=list(job_ids))
    totals = days.values_list("scope_id").annotate(cost=Sum("cost_eur"), unpriced=Sum("unpriced_calls"))
    return {job_id: None if unpriced else cost for job_id, cost, unpriced in totals}
