from typing import Any

from django.db import transaction

from tenants.actors import Actor
from tenants.bulk import copy_in
from tenants.errors import CapabilityMissing, Invalid
from tenants.events.delivery import deliver
from tenants.events.kinds import KINDS
from tenants.events.models import Delivery, Event, Webhook
from tenants.events.schemas import EventFilter
from tenants.locks import lock
from tenants.work import enqueue


@transaction.atomic
def event_emit(organisation_id: str, type: str, **data: Any) -> Event:
    """Call it last in a transaction: its lock is what makes positions follow commits."""
    lock("events", organisation_id)
    events = Event.objects.filter(organisation_id=organisation_id)
    last = events.order_by("-position").values_list("position", flat=True).first() or 0
    event = Event.objects.create(
        organisation_id=organisation_id,
        position=last + 1,
        type=type,
        target_id=data[KINDS[type].field],
        data=data,
    )
    _address(event)
    return event


def _address(event: Event) -> None:
    owner = {"organisation_id": event.organisation_id}
    webhooks = Webhook.objects.filter(**owner, disabled=False, events__contains=[event.type])
    if deliveries := [Delivery(**owner, webhook=each, event=event, type=event.type) for each in webhooks]:
        copy_in(deliveries)
        enqueue(deliver)


def event_list(actor: Actor, query: EventFilter) -> list[Event]:
    if not any(actor.has(*kind.capabilities) for kind in KINDS.values()):
        raise CapabilityMissing("This needs the capabilities evaluations and agents, or improvements.")
    events = Event.visible_to(actor).filter(position__gt=_position(actor, query))
    if query.type:
        events = events.filter(type=query.type)
    return list(events.order_by("position")[: query.limit])


def _position(actor: Actor, query: EventFilter) -> int:
    """A cursor keeps its place when its own event has since gone out of the actor's reach."""
    field, cursor = ("cursor", query.cursor) if query.cursor else ("after", query.after)
    if cursor is None:
        return 0
    if event := Event.objects.filter(organisation=actor.organisation, pk=cursor).first():
        return event.position
    raise Invalid(field, "This is not the id of an event of this organisation.")
