"""What became of what applying wrote, and since when real traffic has met it."""

from datetime import datetime

from improvements.proposals.applying import TARGETS
from improvements.proposals.models import Proposal
from runtime.agents.users import pinned
from runtime.versions.models import Version


def versions_written(proposal: Proposal) -> list[Version]:
    """The versions that applying wrote, as they are now: a discarded draft is not among them."""
    kind = TARGETS.get((proposal.applied_ref or {}).get("kind", ""))
    if kind is None:
        return []
    return list(kind.versions.rel.related_model.objects.filter(proposal_id=proposal.id).defer("content"))


def change_waits(proposal: Proposal) -> bool:
    """For someone to publish it, or to pin it in the agent of the finding."""
    return any(_reached(proposal, version) is None for version in versions_written(proposal))


def in_effect_since(proposal: Proposal) -> datetime | None:
    """When an applied proposal's change took effect; None while it has not."""
    if written := versions_written(proposal):
        return max(filter(None, (_reached(proposal, version) for version in written)), default=None)
    return None if (proposal.applied_ref or {}).get("draft") else proposal.decided_at


def _reached(proposal: Proposal, version: Version) -> datetime | None:
    """An agent keeps the prompt and the skills that it pins, whatever is published later."""
    agent = proposal.agent if proposal.target_kind in ("prompt", "skill") else None
    if version.published_at is None or agent is None or not pinned(agent.content, version):
        return version.published_at
    if pinned(agent.content, version) < version.number:
        return None
    later = agent.versions.filter(published_at__gte=version.published_at).order_by("published_at")
    pinning = (each.published_at for each in later if pinned(each.content, version) >= version.number)
    return next(pinning, version.published_at)
