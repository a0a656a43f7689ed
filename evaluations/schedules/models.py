from django.db import models

from evaluations.suites.models import Suite
from tenants.columns import Id, Text
from tenants.owned import Owned, newest_first


class Schedule(Owned):
    """`key_id` is the key that made it, if a key did. A disabled schedule has no next moment."""

    prefix = "sch"

    suite = models.ForeignKey(Suite, models.CASCADE, related_name="schedules")
    cron = Text()
    timezone = Text()
    next_run_at = models.DateTimeField(null=True, db_index=True)
    key_id = Id(null=True)
    created_by = Id()

    class Meta(Owned.Meta):
        indexes = [newest_first("schedule")]

    @property
    def enabled(self) -> bool:
        return self.next_run_at is not None


class Firing(models.Model):
    """What came of one due moment. `missed` counts the moments before it that passed with no worker up."""

    schedule = models.ForeignKey(Schedule, models.CASCADE, related_name="firings", db_index=False)
    fired_for = models.DateTimeField()
    outcome = Id()
    reason = Text(null=True)
    missed = models.PositiveIntegerField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["schedule", "fired_for"], name="firing_once")]
