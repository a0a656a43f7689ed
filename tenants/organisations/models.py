from functools import cached_property

from django.db import models

from tenants.columns import Document, Euros, Text, Texts
from tenants.owned import Identified


class Organisation(Identified):
    prefix = "org"

    name = Text()
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="children")
    capabilities = Texts()
    policy = Document(default=dict)
    monthly_cost_cap_eur = Euros(null=True)
    tracing_enabled = models.BooleanField(default=True)
    retention_days = models.PositiveIntegerField(null=True)
    analysis_model = Text(null=True)
    assist_model = Text(null=True)
    subject_rules = Document(default=list)
    # Reserves key management for every organisation below this one.
    key_management_reserved = models.BooleanField(default=False)

    class Meta:
        default_permissions = ("view", "review", "edit", "administer")

    def __str__(self) -> str:
        return str(self.name)

    @cached_property
    def lineage(self) -> list["Organisation"]:
        """This organisation and all those above it, nearest first."""
        return [self, *(self.parent.lineage if self.parent else [])]
