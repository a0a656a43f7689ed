"""One subject rule at a time. A rule is known by its content, so two editors never change the wrong one."""

import hashlib

from django.db import transaction
from django.utils.translation import gettext as _
from pydantic_core import to_json

from tenants.actors import Actor
from tenants.errors import NotFound
from tenants.organisations.models import Organisation
from tenants.organisations.schemas import OrganisationPatch
from tenants.organisations.services import organisation_update
from tenants.schemas import Json
from tenants.subjects.rules import SubjectRule


def rules_of(actor: Actor) -> dict[str, Json]:
    return {hashlib.sha256(to_json(rule)).hexdigest()[:16]: rule for rule in actor.organisation.subject_rules}


def rule_find(actor: Actor, rule_id: str) -> Json:
    if rule := rules_of(actor).get(rule_id):
        return rule
    raise NotFound(_("This rule has been changed or removed in the meantime."))


@transaction.atomic
def rule_replace(actor: Actor, rule_id: str | None, rule: SubjectRule | None) -> None:
    """Without an id the rule is added, and without a rule the id is removed."""
    organisation = actor.organisation
    organisation.refresh_from_db(
        fields=["subject_rules"], from_queryset=Organisation.objects.select_for_update(no_key=True)
    )
    if rule_id:
        rule_find(actor, rule_id)
    rules = {**rules_of(actor), rule_id or "new": rule and rule.document()}
    organisation_update(
        actor, OrganisationPatch.parse({"subject_rules": [each for each in rules.values() if each]})
    )
