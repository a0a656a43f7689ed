from django.db import transaction
from django.utils.translation import gettext as _

from tenants.actors import Actor
from tenants.audit.services import audit
from tenants.errors import CapabilityMissing, Forbidden
from tenants.keys.limits import beyond, columns_of
from tenants.keys.models import Key
from tenants.keys.schemas import KeyIn
from tenants.keys.services import key_create
from tenants.operators.roles import Role, founder_admit, role_of
from tenants.organisations.models import Organisation
from tenants.organisations.schemas import OrganisationPatch
from tenants.policy import CAPABILITIES, within
from tenants.schemas import Json
from tenants.signals import model_named


@transaction.atomic
def organisation_create(name: str, parent: Organisation | None = None) -> Organisation:
    organisation = Organisation.objects.create(name=name, parent=parent, capabilities=list(CAPABILITIES))
    audit(Actor(organisation), "organisation.created", organisation.id)
    return organisation


@transaction.atomic
def organisation_bootstrap(name: str, key_name: str = "bootstrap") -> Key:
    """A new organisation, and a key of it with every capability and its `secret` set."""
    actor = Actor(organisation_create(name))
    founder_admit(actor.organisation)
    return key_create(actor, KeyIn(name=key_name, capabilities=list(CAPABILITIES)))


@transaction.atomic
def organisation_update(actor: Actor, patch: OrganisationPatch) -> Organisation:
    organisation, changes = actor.organisation, columns_of(patch)
    if not sets_ceiling(actor):
        actor.need_management()
        _need_no_wider(Organisation.objects.select_for_update(no_key=True).get(pk=organisation.pk), changes)
    for field in ("analysis_model", "assist_model"):
        if changes.get(field):
            model_named.send(Organisation, actor=actor, field=field, name=changes[field])
    organisation.change(**changes)
    audit(actor, "organisation.updated", organisation.id, fields=sorted(changes))
    return organisation


def sets_ceiling(actor: Actor) -> bool:
    """At the top there is nobody above to ask, so a lowered ceiling would otherwise be for ever."""
    above = actor.organisation.parent or actor.organisation
    return actor.user is not None and role_of(actor.user, above) == Role.ADMINISTRATOR


def _need_no_wider(organisation: Organisation, changes: Json) -> None:
    """A parent sets its child's limits on the child's own row, so the child may only tighten them."""
    if raised := set(changes.get("capabilities", ())) - set(organisation.capabilities):
        raise CapabilityMissing(
            _("An organisation cannot raise its own ceiling: %(names)s.")
            % {"names": ", ".join(sorted(raised))}
        )
    if organisation.parent_id is None:
        return
    if "policy" in changes and not within(changes["policy"], organisation.policy):
        raise Forbidden(_("Only the organisation above this one can widen its policy."))
    cap = organisation.monthly_cost_cap_eur
    if beyond(changes.get("monthly_cost_cap_eur", cap), cap):
        raise Forbidden(_("Only the organisation above this one can raise its monthly cap."))
