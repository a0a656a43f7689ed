"""An operator's role is a django-guardian permission on an organisation, and holds below it too."""

from enum import IntEnum
from typing import Any

from django.db import models, transaction
from django.utils.translation import gettext_lazy as _
from guardian.models import UserObjectPermission
from guardian.shortcuts import assign_perm

from tenants.operators.models import Operator
from tenants.organisations.models import Organisation


class Role(IntEnum):
    VIEWER = 1
    REVIEWER = 2
    EDITOR = 3
    ADMINISTRATOR = 4

    @property
    def label(self) -> Any:
        return _LABELS[self]


_LABELS = dict(zip(Role, (_("Viewer"), _("Reviewer"), _("Editor"), _("Administrator")), strict=True))
PERMISSIONS = {
    Role.VIEWER: "view_organisation",
    Role.REVIEWER: "review_organisation",
    Role.EDITOR: "edit_organisation",
    Role.ADMINISTRATOR: "administer_organisation",
}
ROLES = {name: role for role, name in PERMISSIONS.items()}
# What a grant on one suite or agent is worth, for that object alone.
GRANTS = {"edit": Role.EDITOR, "publish": Role.ADMINISTRATOR}
MENU_SIZE = 50


def memberships(**where: Any) -> models.QuerySet[UserObjectPermission]:
    return UserObjectPermission.objects.filter(permission__codename__in=list(ROLES), **where)


def role_of(user: Operator, organisation: Organisation) -> Role | None:
    held = memberships(user=user, object_pk__in=[above.id for above in organisation.lineage])
    return max((ROLES[name] for name in held.values_list("permission__codename", flat=True)), default=None)


def role_on(user: Operator, row: models.Model) -> Role:
    held = UserObjectPermission.objects.filter(user=user, object_pk=row.pk)
    names = set(held.values_list("permission__codename", flat=True))
    granted = (role for verb, role in GRANTS.items() if f"{verb}_{row._meta.model_name}" in names)
    return max(granted, default=Role.VIEWER)


@transaction.atomic
def role_assign(user: Operator, organisation: Organisation, role: Role | None) -> None:
    memberships(user=user, object_pk=organisation.id).delete()
    if role:
        assign_perm(PERMISSIONS[role], user, organisation)


def founder_admit(organisation: Organisation) -> None:
    """The first administrator gets what the command line makes, unless they were removed everywhere."""
    if membership := memberships(user__is_founder=True).first():
        role_assign(membership.user, organisation, Role.ADMINISTRATOR)


def organisations_joined(user: Operator) -> models.QuerySet[Organisation]:
    return Organisation.objects.filter(
        id__in=list(memberships(user=user).values_list("object_pk", flat=True))
    )


def organisations_of(user: Operator) -> list[Organisation]:
    """Those to switch between: the operator's own first, then as many below them as fit in a menu."""
    found: dict[str, Organisation] = {}
    level = organisations_joined(user)
    while added := list(level.exclude(id__in=list(found)).order_by("name")[: MENU_SIZE - len(found)]):
        found |= {each.id: each for each in added}
        level = Organisation.objects.filter(parent__in=added)
    return list(found.values())
