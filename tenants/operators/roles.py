"""An operator's role is a django-guardian permission on an organisation, and holds below it too."""

from enum import IntEnum

from django.db import models, transaction
from guardian.core import ObjectPermissionChecker
from guardian.shortcuts import assign_perm, remove_perm

from tenants.operators.models import Operator
from tenants.organisations.models import Organisation


class Role(IntEnum):
    VIEWER = 1
    REVIEWER = 2
    EDITOR = 3
    ADMINISTRATOR = 4


PERMISSIONS = {
    Role.VIEWER: "view_organisation",
    Role.REVIEWER: "review_organisation",
    Role.EDITOR: "edit_organisation",
    Role.ADMINISTRATOR: "administer_organisation",
}
# What a grant on one suite or agent is worth, for that object alone.
GRANTS = {"edit": Role.EDITOR, "publish": Role.ADMINISTRATOR}


def role_of(user: Operator, organisation: Organisation) -> Role | None:
    checker = ObjectPermissionChecker(user)
    held = {name for above in organisation.lineage for name in checker.get_user_perms(above)}
    return max((role for role, name in PERMISSIONS.items() if name in held), default=None)


def role_on(user: Operator, row: models.Model) -> Role:
    held = set(ObjectPermissionChecker(user).get_user_perms(row))
    granted = (role for verb, role in GRANTS.items() if f"{verb}_{row._meta.model_name}" in held)
    return max(granted, default=Role.VIEWER)


@transaction.atomic
def role_assign(user: Operator, organisation: Organisation, role: Role | None) -> None:
    for each, name in PERMISSIONS.items():
        (assign_perm if each == role else remove_perm)(name, user, organisation)
