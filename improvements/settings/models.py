from django.db import models

from tenants.columns import Document
from tenants.organisations.models import Organisation


class ImprovementSettings(models.Model):
    """`chosen` holds only what was set, so everything else follows today's defaults."""

    organisation = models.OneToOneField(Organisation, models.CASCADE, primary_key=True, related_name="+")
    chosen = Document(default=dict)
    next_run_at = models.DateTimeField(null=True, db_index=True)

    class Meta:
        default_permissions = ()
