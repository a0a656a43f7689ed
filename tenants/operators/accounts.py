"""Passwords, and the secret links that stand in for a mail server."""

import secrets
from datetime import timedelta

from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from tenants.actors import Actor
from tenants.audit.services import audit
from tenants.errors import Invalid, NotFound
from tenants.keys.models import secret_hash
from tenants.operators.models import AccessLink, Operator
from tenants.operators.roles import Role, organisations_joined, role_of

RESET_LIFETIME = timedelta(days=1)


def password_set(user: Operator, password: str) -> None:
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Invalid("password", " ".join(error.messages)) from None
    user.set_password(password)
    user.save()


def dead_link() -> NotFound:
    return NotFound(
        _("This link has been used, replaced or withdrawn, or it has expired. Ask for a new one.")
    )


def link_issue(user: Operator, issuer: Operator | None, lifetime: timedelta) -> str:
    """The secret of a new link, which replaces the person's earlier one."""
    secret = secrets.token_urlsafe(32)
    link = {"secret_hash": secret_hash(secret), "issuer": issuer, "expires_at": timezone.now() + lifetime}
    AccessLink.objects.update_or_create(operator=user, defaults=link)
    return secret


def link_open(secret: str, *, guest: bool) -> AccessLink:
    links = AccessLink.objects.filter(expires_at__gt=timezone.now(), operator__is_guest=guest)
    link = links.filter(secret_hash=secret_hash(secret)).first()
    # Asked again, since either person's roles may have changed while the link waited.
    if link is None or (link.issuer and not may_reset(link.issuer, link.operator)):
        raise dead_link()
    return link


def may_reset(issuer: Operator, user: Operator) -> bool:
    """A reset link opens the whole account, so it must reach nothing that its issuer does not."""
    if user == issuer or user.is_guest or user.is_founder or not user.has_usable_password():
        return False
    joined = organisations_joined(user)
    return bool(joined) and all(role_of(issuer, each) == Role.ADMINISTRATOR for each in joined)


def reset_path(user: Operator, issuer: Operator | None) -> str:
    return reverse("password-reset", args=[link_issue(user, issuer, RESET_LIFETIME)])


def recovery_path(email: str) -> str:
    """For whoever runs the server. Using this link also removes the second factor and single sign-on."""
    user = Operator.objects.filter(email=email.strip().lower(), is_guest=False).first()
    if user is None:
        raise NotFound(f"There is no account with the address {email}.")
    return reset_path(user, None)


@transaction.atomic
def password_reset(secret: str, password: str) -> Operator:
    """A new password also ends the person's sessions."""
    link = link_open(secret, guest=False)
    user = link.operator
    if not AccessLink.objects.filter(secret_hash=link.secret_hash).delete()[0]:
        raise dead_link()
    password_set(user, password)
    if link.issuer is None:
        Authenticator.objects.filter(user=user).delete()
        SocialAccount.objects.filter(user=user).delete()
    for organisation in organisations_joined(user):
        audit(Actor(organisation, user=user), "members.password.reset", user.label)
    return user
