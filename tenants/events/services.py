from typing import Any

from django.db import transaction

from tenants.events.models import Event
from tenants.locks import lock


@transaction.atomic
def event_emit(organisation_id: str, type: str, **data: Any) -> Event:
    """Call it last in a transaction: its lock is what makes positions follow commits."""
    lock("events", organisation_id)
    events = Event.objects.filter(organisation_id=organisation_id)
    last = events.order_by("-position").values_list("position", flat=True).first() or 0
    return Event.objects.create(organisation_id=organisation_id, position=last + 1, type=type, data=data)
