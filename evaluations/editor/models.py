from django.db import models

from evaluations.suites.models import Suite
from tenants.columns import Document, Id, Text
from tenants.operators.models import Operator


class WorkingCopy(models.Model):
    """What one person has typed into a scenario and not saved, valid or not.

    It belongs to no draft, so it outlives one that is published or discarded. `base` is the scenario as
    that person opened it, against which their changes are merged.
    """

    suite = models.ForeignKey(Suite, models.CASCADE, related_name="working_copies", db_index=False)
    operator = models.ForeignKey(Operator, models.CASCADE, related_name="+")
    scenario_id = Id()
    title = Text()
    form = Document()
    base = Document(null=True)

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["suite", "operator", "scenario_id"], name="working_copy_once")
        ]
