from typing import TYPE_CHECKING

from django.db import models

from tenants.columns import Euros, Id, Text, Texts
from tenants.owned import Identified, Owned, newest_first

if TYPE_CHECKING:
    from tenants.actors import Actor


class UsageLine(Owned):
    """One model call, or one analysis. A null is unknown."""

    prefix = "use"

    kind = Id(default="model_tokens")
    key_id = Id(null=True)
    job_id = Id(null=True)  # The run or analysis that made the call.
    model = Text(null=True)
    input_tokens = models.BigIntegerField(null=True)
    cached_input_tokens = models.BigIntegerField(null=True)
    output_tokens = models.BigIntegerField(null=True)
    cost_eur = Euros(null=True)

    class Meta(Owned.Meta):
        indexes = [
            newest_first("usage"),
            models.Index(fields=["key_id", "-id"], name="usage_of_key"),
            models.Index(fields=["job_id"], name="usage_of_job"),
            models.Index(
                fields=["organisation", "-id"],
                condition=~models.Q(kind="model_tokens"),
                name="usage_not_tokens",
            ),
        ]

    @classmethod
    def reach(cls, actor: "Actor") -> models.Q:
        return models.Q(key_id=actor.key_id) if actor.key and not actor.has("management") else models.Q()


class Spend(models.Model):
    """A day's total for a key, a job, or an organisation with those below it.

    `held_eur` is what was reserved for calls whose cost never became known. It counts against caps.
    """

    scope_id = Id()
    day = models.DateField()
    cost_eur = Euros()
    held_eur = Euros()
    calls = models.BigIntegerField()
    unpriced_calls = models.BigIntegerField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["scope_id", "day"], name="spend_per_day")]


class Reservation(Identified):
    """The estimated cost of a call in flight under a cap."""

    prefix = "rsv"

    scope_ids = Texts()
    amount_eur = Euros()
    expires_at = models.DateTimeField()
