from typing import TYPE_CHECKING

from django.apps import apps
from django.db import models
from django.utils import timezone

from tenants.columns import Document, Id, Text, Texts
from tenants.events.kinds import KINDS, Kind
from tenants.owned import Owned, newest_first
from tenants.work import Leased

if TYPE_CHECKING:
    from tenants.actors import Actor


class Event(Owned):
    """`position` counts an organisation's events in the order in which they were committed."""

    prefix = "event"

    position = models.BigIntegerField()
    type = Id()
    target_id = Id()
    data = Document()

    class Meta(Owned.Meta):
        constraints = [models.UniqueConstraint(fields=["organisation", "position"], name="event_position")]

    @classmethod
    def reach(cls, actor: "Actor") -> models.Q:
        seen = models.Q(pk__in=[])
        for type, kind in KINDS.items():
            if actor.has(*kind.capabilities):
                seen |= models.Q(type=type) & _sees_target(actor, kind)
        return seen


def _sees_target(actor: "Actor", kind: Kind) -> models.Q:
    """Once the row is deleted a policy cannot be asked about it, so only those without one see the event."""
    seen = models.Q(pk__in=[])
    for model in apps.get_models():
        if issubclass(model, Owned) and model.prefix == kind.prefix:
            target = models.Q(pk=models.OuterRef("target_id"))
            seen |= models.Q(models.Exists(model.visible_to(actor).filter(target)))
            if not any(isinstance(globs, list) for policy in actor.policies for globs in policy.values()):
                seen |= ~models.Q(models.Exists(model._default_manager.filter(target)))
    return seen


class Webhook(Owned):
    """It is sent what `key_id`, the key that last wrote it, may see. An operator leaves that empty."""

    prefix = "whk"

    url = Text()
    events = Texts()
    key_id = Id(null=True)
    sealed_secret = Text()
    sealed_old_secret = Text(null=True)
    old_secret_until = models.DateTimeField(null=True)
    disabled = models.BooleanField(default=False)
    failing_since = models.DateTimeField(null=True)
    last_error = Text(null=True)

    secret: str  # Known only on the instance that was just given it.

    class Meta(Owned.Meta):
        indexes = [newest_first("webhook")]

    @property
    def status(self) -> str:
        return "disabled" if self.disabled else "failing" if self.failing_since else "active"


class Delivery(Owned, Leased):
    """One event for one webhook, over all its attempts. A test has no event."""

    prefix = "dlv"

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries", db_index=False)
    event = models.ForeignKey(Event, models.CASCADE, null=True, related_name="+")
    type = Id()
    status = Id(default="pending")
    attempts = models.PositiveIntegerField(default=0)
    next_attempt_at = models.DateTimeField(null=True, default=timezone.now)
    last_attempt_at = models.DateTimeField(null=True)
    response_status = models.PositiveSmallIntegerField(null=True)
    error = Text(null=True)

    class Meta(Owned.Meta):
        indexes = [
            models.Index(fields=["webhook", "-id"], name="delivery_newest"),
            models.Index(
                fields=["next_attempt_at"], condition=models.Q(status="pending"), name="delivery_due"
            ),
        ]
