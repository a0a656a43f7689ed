from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.models import PermissionsMixin
from django.db import models
from django.utils import timezone

from tenants.columns import Id, Text
from tenants.owned import Owned, newest_first


class Operator(AbstractBaseUser, PermissionsMixin):
    """A person who signs in to the console. No mail is sent, so an address never proves who someone is."""

    USERNAME_FIELD = "email"

    email = models.EmailField(unique=True)
    name = Text(default="")
    is_active = models.BooleanField(default=True)
    # The first administrator, who is also given the organisations that the command line makes.
    is_founder = models.BooleanField(default=False)
    is_guest = models.BooleanField(default=False)

    objects = BaseUserManager()

    def __str__(self) -> str:
        return str(self.name or self.email)

    @property
    def label(self) -> str:
        """How this person's acts are recorded."""
        return f"operator:{self.pk}"


class Invitation(Owned):
    """Whoever holds the link can join, under this address."""

    prefix = "inv"

    email = models.EmailField()
    role = models.PositiveSmallIntegerField()
    secret_hash = Id(unique=True)
    issuer = models.ForeignKey(Operator, models.CASCADE, related_name="+")
    expires_at = models.DateTimeField()

    path: str  # Known only on the instance that was just made.

    class Meta(Owned.Meta):
        indexes = [newest_first("invitation")]

    @property
    def is_expired(self) -> bool:
        return self.expires_at <= timezone.now()


class AccessLink(models.Model):
    """Signs a guest in, or lets anyone else choose a password. The command line leaves `issuer` empty."""

    operator = models.OneToOneField(Operator, models.CASCADE, primary_key=True, related_name="+")
    secret_hash = Id(unique=True)
    issuer = models.ForeignKey(Operator, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField()

    class Meta:
        default_permissions = ()


class CacheEntry(models.Model):
    """The table of Django's database cache, in which all processes count sign-in attempts together."""

    cache_key = models.CharField(max_length=255, primary_key=True)
    value = models.TextField()
    expires = models.DateTimeField(db_index=True)

    class Meta:
        db_table = "cache"
        default_permissions = ()
