from dataclasses import dataclass

from django.db import transaction
from django.utils.translation import gettext as _

from tenants.actors import Actor
from tenants.audit.services import audit
from tenants.errors import Conflict, Forbidden, NotFound
from tenants.locks import lock
from tenants.operators.accounts import may_reset, reset_path
from tenants.operators.grants import grant_list, grant_withdraw
from tenants.operators.models import Invitation, Operator
from tenants.operators.roles import PERMISSIONS, ROLES, Role, memberships, role_assign, role_of
from tenants.organisations.models import Organisation


@dataclass(frozen=True)
class Member:
    """`through` is the organisation above in which the role was given, if it was not given here."""

    user: Operator
    role: Role
    through: Organisation | None


def member_list(actor: Actor) -> list[Member]:
    actor.need_management()
    above = {each.id: each for each in actor.organisation.lineage[1:]}
    rows = memberships(object_pk__in=[actor.organisation.id, *above]).select_related("user", "permission")
    members = [Member(row.user, ROLES[row.permission.codename], above.get(row.object_pk)) for row in rows]
    return sorted(members, key=lambda member: (member.through is not None, str(member.user).casefold()))


def member_find(actor: Actor, user_id: int) -> Member:
    for member in member_list(actor):
        if member.user.pk == user_id:
            return member
    raise NotFound(_("There is no member %(user_id)s.") % {"user_id": user_id})


@transaction.atomic
def member_set_role(actor: Actor, user_id: int, role: Role | None) -> None:
    """No role removes the member."""
    lock("members")
    member = member_find(actor, user_id)
    if member.through:
        raise Conflict(_("This role was given in %s, and can only be changed there.") % member.through)
    if role is None:
        for grant in grant_list(actor, user=member.user):
            grant_withdraw(actor, member.user, grant.target.id)
    role_assign(member.user, actor.organisation, role)
    if member.role == Role.ADMINISTRATOR:
        _need_an_administrator(actor.organisation, member.user)
        _withdraw_invitations(member.user)
    if role:
        audit(actor, "members.updated", member.user.label, role=role.name.lower())
    else:
        audit(actor, "members.removed", member.user.label)


@transaction.atomic
def member_reset_path(actor: Actor, user_id: int) -> str:
    user = member_find(actor, user_id).user
    if not actor.user or not may_reset(actor.user, user):
        raise Forbidden(_("You cannot reset this password. Whoever runs the server can: trialcore recover."))
    audit(actor, "members.password.link_made", user.label)
    return reset_path(user, actor.user)


def _need_an_administrator(organisation: Organisation, leaving: Operator) -> None:
    """A guest does not count, since its link ends with the example."""
    left = memberships(object_pk__in=[each.id for each in organisation.lineage], user__is_guest=False)
    if not left.filter(permission__codename=PERMISSIONS[Role.ADMINISTRATOR]).exists():
        raise Conflict(_("%s is the last administrator. Make someone else one first.") % leaving)


def _withdraw_invitations(user: Operator) -> None:
    """Or someone who is removed could come back through a link that they made beforehand."""
    for invitation in Invitation.objects.filter(issuer=user):
        if role_of(user, invitation.organisation) != Role.ADMINISTRATOR:
            invitation.delete()
