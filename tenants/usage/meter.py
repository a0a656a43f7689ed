"""Keeps parallel model calls under a cap, and gathers their usage to be booked in groups."""

import asyncio
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from typing import Any, TypeVar

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from tenants import background
from tenants.actors import Actor
from tenants.background import db
from tenants.bulk import copy_in, unsaved
from tenants.errors import LimitReached
from tenants.locks import lock
from tenants.usage.ledger import Booking, caps_of, month_spend, usage_book
from tenants.usage.models import Reservation, UsageLine

T = TypeVar("T")

WAIT_SECONDS = 0.05


@dataclass(eq=False)
class _Ticket:
    reservation: Reservation
    granted: bool = False
    refused_by: str | None = None

    @property
    def decided(self) -> bool:
        return self.granted or self.refused_by is not None


class Meter:
    """One actor's calls for one piece of work. Its owner calls `settle`, or books `take()` itself."""

    def __init__(self, actor: Actor, job_id: str | None = None) -> None:
        self.job_id = job_id
        self._bookings: list[Booking] = []
        self._waiting: list[_Ticket] = []
        self._deciding = asyncio.Lock()
        self.follow(actor)

    def follow(self, actor: Actor) -> None:
        """Take up the actor's present caps."""
        self.actor, self.caps = actor, caps_of(actor)
        self._scope_ids = [bound.id for bound in actor.bounds] + ([self.job_id] if self.job_id else [])

    async def reserve(self, model: str, estimate: Decimal | None) -> Reservation:
        """Waits while only calls in flight are in the way, since most cost less than their estimate."""
        if estimate is None:
            raise LimitReached(f"The model {model} has no price, so it cannot be used under a monthly cap.")
        expires_at = timezone.now() + timedelta(seconds=2 * settings.MODEL_TIMEOUT)
        ticket = _Ticket(
            unsaved(Reservation, scope_ids=self._scope_ids, amount_eur=estimate, expires_at=expires_at)
        )
        self._waiting.append(ticket)
        try:
            while not ticket.decided:
                await self._round(ticket)
        except BaseException:
            self.record(ticket.reservation)
            raise
        finally:
            self._waiting.remove(ticket)
        if ticket.refused_by:
            cap = self.caps.get(ticket.refused_by, Decimal(0)).normalize()
            raise LimitReached(
                f"This call would pass the monthly cap of €{cap:f} on {ticket.refused_by}: "
                f"it reserves €{estimate:.4f}, the cost of its input and the model's whole output limit."
            )
        return ticket.reservation

    def record(self, reservation: Reservation | None, **line: Any) -> None:
        """Note a call's usage; with no `line`, only free its reservation."""
        owner = {"organisation_id": self.actor.organisation.id, "key_id": self.actor.key_id}
        usage = unsaved(UsageLine, **owner, job_id=self.job_id, **line) if line else None
        if usage or reservation:
            self._bookings.append(Booking(self._scope_ids, usage, reservation))

    @contextmanager
    def take(self) -> Iterator[list[Booking]]:
        """What is not booked yet. It comes back if the block fails."""
        taken, self._bookings = self._bookings, []
        try:
            yield taken
        except BaseException:
            self._bookings += taken
            raise

    def run(self, calls: Coroutine[Any, Any, T]) -> T:
        """From ordinary code: wait for the calls, and book them however they end."""
        try:
            return background.run(calls)
        finally:
            with self.take() as bookings:
                usage_book(bookings)

    async def settle(self) -> None:
        with self.take() as bookings:
            if bookings:
                await db(usage_book, bookings)

    async def _round(self, ticket: _Ticket) -> None:
        """One transaction decides for every call that is waiting."""
        async with self._deciding:
            if ticket.decided:
                return
            await self.settle()
            await db(_decide, self.caps, [each for each in self._waiting if not each.decided])
            if not ticket.decided:
                await asyncio.sleep(WAIT_SECONDS)


def _decide(caps: dict[str, Decimal], tickets: list[_Ticket]) -> None:
    granted = []
    with transaction.atomic():
        for scope_id in sorted(caps):
            lock("cap", scope_id)
        # An earlier attempt may have committed, and lost its answer with the connection.
        tried = [ticket.reservation.id for ticket in tickets if not ticket.reservation._state.adding]
        Reservation.objects.filter(id__in=tried).delete()
        # Reservations are read first: one that is settled in between counts twice, never not at all.
        live = Reservation.objects.filter(scope_ids__overlap=list(caps), expires_at__gt=timezone.now())
        held = list(live.values_list("scope_ids", "amount_eur"))
        spent = month_spend(caps)
        left = {scope: cap - spent[scope] for scope, cap in caps.items()}
        free = {scope: left[scope] - sum(amount for ids, amount in held if scope in ids) for scope in caps}
        for ticket in tickets:
            amount = ticket.reservation.amount_eur
            ticket.refused_by = next((scope for scope in caps if amount > left[scope]), None)
            if all(amount <= room for room in free.values()):
                granted.append(ticket)
                free = {scope: room - amount for scope, room in free.items()}
        copy_in([ticket.reservation for ticket in granted])
    for ticket in granted:
        ticket.granted = True
