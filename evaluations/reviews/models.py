from django.db import models

from evaluations.runs.models import Run
from tenants.columns import Id


class Review(models.Model):
    """A judge's outcome beside an operator's. The note is kept with the result, and expires with it."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="reviews", db_index=False)
    result_id = models.BigIntegerField()
    position = models.PositiveIntegerField()  # Of the check, in its step.
    by_judge = Id()
    by_operator = Id()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["run", "result_id", "position"], name="review_once")]
