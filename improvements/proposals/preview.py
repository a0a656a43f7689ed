"""What a change would do, as a difference that a person can read."""

from dataclasses import replace

from django.utils.translation import gettext as _

from improvements.proposals.applying import target_of
from improvements.proposals.changes import KINDS
from improvements.proposals.changes.base import Revision, skills_named
from improvements.proposals.changes.revisions import AgentChange, SkillRetirement
from improvements.proposals.models import Proposal
from runtime.versions.changes import Change, changes
from runtime.versions.naming import reference_names
from tenants.actors import Actor
from tenants.schemas import Json


def differences(actor: Actor, proposal: Proposal, change: Json | None) -> list[Change]:
    """Without its scenarios, which are shown as conversations. Refuses an invalid change."""
    if change is None:
        return []
    parsed, describe = KINDS[proposal.kind].parse(change), reference_names(actor)
    if isinstance(parsed, SkillRetirement):
        return _retirement(actor, parsed)
    before = _start(proposal)
    if not isinstance(parsed, Revision) or before is None or "scenarios" in change:
        names = {"name": _("Name"), "text": _("Shared fact")}
        return changes({}, {names.get(k, k): v for k, v in change.items() if k != "scenarios"}, describe)
    after = parsed.edit(actor, before)
    if isinstance(parsed, AgentChange):
        after["skills"] += [name for name in parsed.add_skills if not skills_named(actor, [name])]
    return changes(before, after, describe)


def _start(proposal: Proposal) -> Json | None:
    """An addition goes on the latest version. Any other change is shown against the one it was made for."""
    if (target := target_of(proposal)) is None:
        return None
    replaces = KINDS[proposal.kind].replaces(proposal.suggested)
    made_for = target.versions.filter(number=proposal.target_version or 0).first()
    return made_for.content if made_for and (replaces or not proposal.is_live) else target.content


def _retirement(actor: Actor, change: SkillRetirement) -> list[Change]:
    describe = reference_names(actor)
    return [
        replace(each, place=(agent.name, *each.place))
        for agent in change.pinning(actor)
        for each in changes(agent.content, change.for_each().edit(actor, agent.content), describe)
    ]
