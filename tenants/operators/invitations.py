import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from tenants.actors import Actor
from tenants.audit.services import audit
from tenants.errors import Conflict, Forbidden, Invalid
from tenants.keys.models import secret_hash
from tenants.locks import lock
from tenants.operators.accounts import dead_link, password_set
from tenants.operators.models import Invitation, Operator
from tenants.operators.roles import Role, memberships, role_assign
from tenants.operators.schemas import InvitationIn

LIFETIME = timedelta(days=7)


def invitation_list(actor: Actor) -> QuerySet[Invitation]:
    actor.need_management()
    return Invitation.visible_to(actor).order_by("-id")


@transaction.atomic
def invitation_create(actor: Actor, data: InvitationIn) -> Invitation:
    """It replaces an earlier invitation, and says nothing about accounts in other organisations."""
    invitation_list(actor).filter(email=data.email).delete()
    if memberships(object_pk=actor.organisation.id, user__email=data.email).exists():
        raise Invalid("email", _("This person is already a member."))
    assert actor.user
    secret = secrets.token_urlsafe(32)
    invitation = Invitation.objects.create(
        organisation=actor.organisation,
        issuer=actor.user,
        secret_hash=secret_hash(secret),
        expires_at=timezone.now() + LIFETIME,
        **data.given(),
    )
    invitation.path = reverse("invitation", args=[secret])
    audit(actor, "invitations.created", invitation.id, role=data.role.name.lower())
    return invitation


@transaction.atomic
def invitation_withdraw(actor: Actor, invitation_id: str) -> None:
    actor.need_management()
    Invitation.find(actor, invitation_id).delete()
    audit(actor, "invitations.withdrawn", invitation_id)


def invitation_open(secret: str) -> Invitation:
    invitation = Invitation.objects.filter(secret_hash=secret_hash(secret)).first()
    if invitation is None or invitation.is_expired:
        raise dead_link()
    return invitation


@transaction.atomic
def invitation_accept(secret: str, user: Operator) -> Actor:
    lock("members")
    invitation = invitation_open(secret)
    if user.email != invitation.email:
        raise Forbidden(_("This invitation is for another address. Sign out, then open the link again."))
    actor = Actor(invitation.organisation, user=user, role=Role(invitation.role))
    role_assign(user, actor.organisation, actor.role)
    audit(actor, "members.joined", user.label, role=actor.role.name.lower(), invitation=invitation.id)
    invitation.delete()
    return actor


@transaction.atomic
def invitation_sign_up(secret: str, name: str, password: str | None) -> Actor:
    """Without a password, the new account signs in through the identity provider only."""
    lock("members")
    user = Operator(email=invitation_open(secret).email, name=name)
    if Operator.objects.filter(email=user.email).exists():
        raise Conflict(_("There already is an account with this address. Sign in to accept the invitation."))
    if password is None:
        user.set_unusable_password()
        user.save()
    else:
        password_set(user, password)
    return invitation_accept(secret, user)
