"""Editing or publishing one object. A model takes part by declaring those two permissions."""

from dataclasses import dataclass
from typing import Any, cast

from django.apps import apps
from django.db import transaction
from django.db.models import QuerySet
from guardian.models import UserObjectPermission
from guardian.shortcuts import assign_perm

from tenants.actors import Actor
from tenants.audit.services import audit
from tenants.errors import Invalid
from tenants.operators.models import Operator
from tenants.operators.roles import GRANTS
from tenants.operators.schemas import GrantIn
from tenants.owned import Owned


@dataclass(frozen=True)
class Grant:
    user_id: int
    level: str
    target: Owned


def grantable() -> list[Any]:
    return [
        model
        for model in apps.get_models()
        if issubclass(model, Owned) and set(GRANTS) <= set(model._meta.default_permissions)
    ]


def grant_list(actor: Actor, **where: Any) -> list[Grant]:
    actor.need_management()
    grants = []
    for model in grantable():
        visible = model.visible_to(actor)
        rows = list(_rows(model, object_pk__in=visible.values("id"), **where).select_related("permission"))
        targets = visible.in_bulk([row.object_pk for row in rows])
        grants += [
            Grant(r.user_id, r.permission.codename.partition("_")[0], targets[r.object_pk]) for r in rows
        ]
    return grants


@transaction.atomic
def grant_give(actor: Actor, user: Operator, data: GrantIn) -> None:
    target = _target(actor, data.target)
    _rows(type(target), user=user, object_pk=target.id).delete()
    assign_perm(f"{data.level}_{target._meta.model_name}", user, target)
    audit(actor, "grants.given", target.id, to=user.label, level=data.level)


@transaction.atomic
def grant_withdraw(actor: Actor, user: Operator, target_id: str) -> None:
    target = _target(actor, target_id)
    _rows(type(target), user=user, object_pk=target.id).delete()
    audit(actor, "grants.withdrawn", target.id, to=user.label)


def _target(actor: Actor, target_id: str) -> Owned:
    actor.need_management()
    for model in grantable():
        if target_id.startswith(f"{model.prefix}_"):
            return cast(Owned, model.find(actor, target_id, field="target"))
    raise Invalid("target", "Only a suite or an agent can be granted.")


def _rows(model: type[Owned], **where: Any) -> QuerySet[UserObjectPermission]:
    names = [f"{level}_{model._meta.model_name}" for level in GRANTS]
    return UserObjectPermission.objects.filter(permission__codename__in=names, **where)
