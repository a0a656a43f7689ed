"""Applying without review, at the level that the organisation chose for the proposal's kind."""

from django.db import transaction

from improvements.proposals.applying import TargetChanged, proposal_apply, target_lock
from improvements.proposals.changes.base import skills_named
from improvements.proposals.changes.revisions import AgentChange
from improvements.proposals.models import Proposal
from improvements.settings.services import settings_of, why_off
from improvements.trials.proofs import proof_objection
from tenants.actors import Actor
from tenants.errors import Refusal

# Their skills come from what people said and did, and no check of ours can spot a planted instruction.
LEARNING = ("episode_patterns", "shared_procedure")


@transaction.atomic
def auto_apply(actor: Actor, proposal_id: str) -> bool | None:
    """Whether it was applied; None if the settings, as they are now, leave it to a person."""
    proposal = Proposal.objects.select_for_update().get(pk=proposal_id)
    settings = settings_of(actor.organisation)
    level = getattr(settings.apply_level, proposal.kind)
    if proposal.status != "open" or level == "propose" or why_off(actor):
        return None
    target_lock(proposal)
    refused = (
        _held_back(actor, proposal, level)
        or (proof_objection(proposal, settings.prove_automatically) if level == "publish" else None)
        or _attempt(actor, proposal, level)
    )
    if refused:
        proposal.change(auto_apply_refused=refused)
    return not refused


def _held_back(actor: Actor, proposal: Proposal, level: str) -> str | None:
    change = proposal.suggested
    if change is None:
        return "no_change"
    if proposal.has_placeholders:
        return "has_placeholders"
    if proposal.kind == AgentChange.kind and change.get("instructions") and level == "publish":
        return "replaces_instructions"
    if proposal.check_name in LEARNING and not all(
        _vouched(actor, name) for name in change.get("add_skills", [])
    ):
        return "learned_skill"
    return None


def _vouched(actor: Actor, name: str) -> bool:
    """A person or a key applied the skill, and it is published."""
    skills = skills_named(actor, [name])
    return any(skill.current and skill.current.created_by != actor.label for skill in skills)


def _attempt(actor: Actor, proposal: Proposal, level: str) -> str | None:
    try:
        proposal_apply(actor, proposal.id, publish=level == "publish")
    except Refusal as refusal:
        return "target_changed" if isinstance(refusal, TargetChanged) else refusal.code
    return None
