import hashlib

from django.db import models
from django.utils import timezone

from tenants.columns import Document, Euros, Id, Text, Texts
from tenants.owned import Owned, newest_first


def secret_hash(secret: str) -> str:
    """A secret is 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode()).hexdigest()


class Key(Owned):
    """Other rows name a key by plain id, because they outlive it."""

    prefix = "key"

    name = Text()
    secret_hash = Id(unique=True)
    capabilities = Texts()
    policy = Document(default=dict)
    monthly_cost_cap_eur = Euros(null=True)
    expires_at = models.DateTimeField(null=True)
    disabled = models.BooleanField(default=False)
    created_by = Text()

    secret: str  # Known only on the instance that was just made.

    class Meta(Owned.Meta):
        indexes = [newest_first("key")]

    def __str__(self) -> str:
        return str(self.name)

    @property
    def status(self) -> str:
        return "active" if self.is_active else "disabled" if self.disabled else "expired"

    @property
    def is_active(self) -> bool:
        return not self.disabled and (self.expires_at is None or self.expires_at > timezone.now())
