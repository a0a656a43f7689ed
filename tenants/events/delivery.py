"""Sending what is due. Each webhook has one request in flight, so a slow one holds up no other."""

import asyncio
import random
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from tenants import background, outbound, work
from tenants.actors import Actor, key_actor
from tenants.errors import Conflict, Refusal
from tenants.events.models import Delivery, Event, Webhook
from tenants.events.signing import signed_request
from tenants.waits import retry_after

MINUTE, HOUR, DAY = 60, 3600, 86400
WAITS = (5, MINUTE, 5 * MINUTE, 30 * MINUTE, 2 * HOUR, 5 * HOUR, 10 * HOUR, DAY, DAY)
TIMEOUT_SECONDS = 15
IN_FLIGHT = 64
OVERLOADED = {429, 502, 503, 504}
KEPT = timedelta(days=30)


@dataclass(frozen=True)
class Outcome:
    status: int | None = None
    error: str | None = None
    wait: float = 0


def due() -> QuerySet[Delivery]:
    return Delivery.objects.filter(
        status="pending", next_attempt_at__lte=timezone.now(), webhook__disabled=False
    )


def deliver() -> None:
    if not work.busy_here(due()):
        background.run(_send_all(work.new_holder()))
        Delivery.objects.filter(created_at__lt=timezone.now() - KEPT).delete()


async def _send_all(holder: str) -> None:
    flying: set[asyncio.Task[None]] = set()
    while True:
        claimed = await background.db(_claim, holder, IN_FLIGHT - len(flying))
        flying |= {asyncio.create_task(_attempt(delivery)) for delivery in claimed}
        if not flying:
            return
        done, flying = await asyncio.wait(flying, timeout=1, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            task.result()


def _claim(holder: str, limit: int) -> list[Delivery]:
    work.renew(due().filter(lease_holder=holder))
    busy = due().filter(lease_until__gte=timezone.now()).values("webhook")
    firsts = due().exclude(webhook__in=busy).order_by("webhook_id", "id").distinct("webhook_id")
    rows = due().filter(id__in=firsts.values("id")).select_related("webhook", "event", "organisation")
    return work.claim(rows.order_by("id"), holder, limit)


async def _attempt(delivery: Delivery) -> None:
    try:
        if not await background.db(_is_for_its_eyes, delivery):
            await background.db(delivery.delete)
            return
        outcome = await _post(delivery)
    except (Refusal, outbound.OutboundError) as error:
        outcome = Outcome(error=str(error))
    await background.db(_record, delivery, outcome)


def _is_for_its_eyes(delivery: Delivery) -> bool:
    key_id = delivery.webhook.key_id
    actor = key_actor(id=key_id) if key_id else Actor(delivery.organisation)
    if actor is None:
        raise Conflict(f"The key {key_id} that set this webhook no longer works. Save the webhook again.")
    return delivery.event_id is None or Event.visible_to(actor).filter(pk=delivery.event_id).exists()


async def _post(delivery: Delivery) -> Outcome:
    """The answer's body is not read: it means nothing here, and may be of any size."""
    body, headers = signed_request(delivery)
    request = outbound.opened(
        "POST", delivery.webhook.url, body=body, headers=headers, timeout=TIMEOUT_SECONDS
    )
    async with request as reply:
        error = None if 200 <= reply.status < 300 else f"The server answered {reply.status}"
        return Outcome(reply.status, error, min(retry_after(reply.headers) or 0, DAY))


@transaction.atomic
def _record(delivery: Delivery, outcome: Outcome) -> None:
    webhook = Webhook.objects.select_for_update(no_key=True).filter(pk=delivery.webhook_id).first()
    again = _next_attempt(delivery, outcome)
    ours = Delivery.objects.filter(pk=delivery.pk, lease_holder=delivery.lease_holder).update(
        status="pending" if again else "failed" if outcome.error else "delivered",
        attempts=delivery.attempts + 1,
        last_attempt_at=timezone.now(),
        next_attempt_at=again,
        response_status=outcome.status,
        error=outcome.error,
        **work.RELEASED,
    )
    if webhook and ours:
        _note_health(webhook, outcome, again)


def _next_attempt(delivery: Delivery, outcome: Outcome) -> datetime | None:
    if not outcome.error or outcome.status == 410 or not delivery.event_id or delivery.attempts >= len(WAITS):
        return None
    seconds = max(WAITS[delivery.attempts] * random.uniform(1, 1.2), outcome.wait)
    return timezone.now() + timedelta(seconds=seconds)


def _note_health(webhook: Webhook, outcome: Outcome, again: datetime | None) -> None:
    since = (webhook.failing_since or timezone.now()) if outcome.error else None
    webhook.change(
        failing_since=since, last_error=outcome.error, disabled=webhook.disabled or outcome.status == 410
    )
    if again and outcome.status in OVERLOADED:
        webhook.deliveries.filter(status="pending", next_attempt_at__lt=again).update(next_attempt_at=again)
