"""Organisations below the actor's own, whose limits it sets."""

from dataclasses import replace

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from tenants.actors import Actor
from tenants.audit.services import audit
from tenants.errors import Conflict, NotFound
from tenants.keys.limits import columns_of
from tenants.organisations.models import Organisation
from tenants.organisations.schemas import ChildIn, ChildPatch
from tenants.organisations.services import organisation_create
from tenants.policy import CAPABILITIES

MAX_DEPTH = 8


def child_list(actor: Actor) -> QuerySet[Organisation]:
    actor.need_oversight()
    return Organisation.objects.filter(parent=actor.organisation)


def child_read(actor: Actor, child_id: str) -> Organisation:
    child = child_list(actor).filter(pk=child_id).first()
    if child is None:
        raise NotFound(
            _("There is no organisation %(child_id)s directly below this one.") % {"child_id": child_id[:200]}
        )
    return child


def actor_below(actor: Actor, child_id: str) -> Actor:
    return replace(actor, organisation=child_read(actor, child_id))


@transaction.atomic
def child_create(actor: Actor, data: ChildIn) -> Organisation:
    actor.need_management()
    if len(actor.organisation.lineage) >= MAX_DEPTH:
        raise Conflict(_("Organisations nest at most %(most)s levels deep.") % {"most": MAX_DEPTH})
    columns = {"capabilities": [name for name in CAPABILITIES if actor.has(name)], **columns_of(data)}
    actor.need(*columns["capabilities"])
    child = organisation_create(data.name, actor.organisation)
    child.change(**columns)
    audit(actor, "organisations.created", child.id)
    return child


@transaction.atomic
def child_update(actor: Actor, child_id: str, patch: ChildPatch) -> Organisation:
    actor.need_management()
    child, changes = child_read(actor, child_id), columns_of(patch)
    actor.need(*set(changes.get("capabilities", ())) - set(child.capabilities))
    child.change(**changes)
    audit(actor, "organisations.updated", child.id, fields=sorted(changes))
    return child
