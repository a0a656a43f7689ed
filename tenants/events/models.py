from django.db import models

from tenants.columns import Document, Id
from tenants.owned import Owned


class Event(Owned):
    """`position` counts an organisation's events in the order in which they were committed."""

    prefix = "event"

    position = models.BigIntegerField()
    type = Id()
    data = Document()

    class Meta(Owned.Meta):
        constraints = [models.UniqueConstraint(fields=["organisation", "position"], name="event_position")]
