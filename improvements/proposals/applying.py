"""Applying a proposal: its refusals in their order, and the writing."""

from dataclasses import replace

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from evaluations.suites.models import Suite
from improvements.access import need_improvements
from improvements.proposals.changes import KINDS
from improvements.proposals.changes.base import Change, Written, skills_named
from improvements.proposals.changes.creations import ConnectorRequest
from improvements.proposals.models import Proposal
from improvements.proposals.services import need_move
from improvements.pseudonymisation import placeholders
from improvements.trials.proofs import proofs_freeze
from runtime.agents.models import Agent
from runtime.memory.models import Memory, MemoryStore
from runtime.prompts.models import Prompt
from runtime.skills.models import Skill
from runtime.versions.drafts import draft_publish
from runtime.versions.models import Version, Versioned
from tenants.actors import Actor
from tenants.audit.services import audit
from tenants.errors import Conflict, Invalid, NotApplicable
from tenants.operators.roles import Role
from tenants.schemas import Json

TARGETS: dict[str, type[Versioned]] = {"agent": Agent, "prompt": Prompt, "skill": Skill, "evaluation": Suite}


class TargetChanged(Conflict):
    pass


@transaction.atomic
def proposal_apply(
    actor: Actor,
    proposal_id: str,
    change: Json | None = None,
    *,
    publish: bool = False,
    note: str | None = None,
) -> Proposal:
    """Writes once, or refuses and writes nothing. `change` takes the place of the proposal's own."""
    need_improvements(actor, Role.REVIEWER)
    proposal = Proposal.find(actor, proposal_id, lock=True)
    need_move(proposal, "applied")
    change = change_applicable(actor, proposal, proposal.suggested if change is None else change)
    writer = _writer(actor, proposal)
    target_lock(proposal)
    need_target_unchanged(proposal, change)
    proofs_freeze(proposal)
    written = change_read(proposal, change).write(writer, proposal)
    if publish:
        written = [_published(writer, each) for each in written]
    decided = {"decided_by": actor.label, "decided_at": timezone.now(), "auto_apply_refused": None}
    applied = {"applied_ref": _reference(written), "suggested": change, "has_placeholders": False}
    proposal.change(status="applied", note=note or proposal.note, **applied, **decided)
    audit(actor, "improvements.proposal.applied", proposal.id, auto=actor.label == "auto")
    return proposal


def proposal_vet(actor: Actor, proposal: Proposal) -> None:
    """Raises what applying would, without writing. What a person can still mend does not count."""
    writer = _writer(actor, proposal)
    if proposal.agent:
        writer.need_allowed("agents", proposal.agent.name)
    if (target := TARGETS.get(proposal.target_kind)) and target.in_policy:
        writer.need_allowed(target.capability, proposal.target_name)
    try:
        change_applicable(actor, proposal, proposal.suggested)
    except NotApplicable:
        return
    with transaction.atomic():
        KINDS[proposal.kind].parse(proposal.suggested).write(writer, proposal)
        transaction.set_rollback(True)


def change_read(proposal: Proposal, change: Json) -> Change:
    try:
        parsed = KINDS[proposal.kind].parse(change)
    except Invalid as error:
        raise error.under("change.") from None
    if left := placeholders(change):
        raise Invalid(
            "change", _("Replace the placeholders first: %(names)s.") % {"names": ", ".join(left[:10])}
        )
    return parsed


def target_kind(target: Versioned | MemoryStore) -> str:
    return next((name for name, kind in TARGETS.items() if isinstance(target, kind)), "memory_store")


def target_of(proposal: Proposal) -> Versioned | None:
    kind = TARGETS.get(proposal.target_kind)
    return kind._default_manager.filter(pk=proposal.target_id, deleted_at=None).first() if kind else None


def target_lock(proposal: Proposal) -> None:
    """So that no version is published between judging a change and writing it."""
    if kind := TARGETS.get(proposal.target_kind):
        list(kind._default_manager.filter(pk=proposal.target_id).select_for_update(no_key=True).values("pk"))


def target_moved_on(proposal: Proposal) -> bool:
    target = target_of(proposal)
    return target is not None and target.version != proposal.target_version


def change_applicable(actor: Actor, proposal: Proposal, change: Json | None) -> Json:
    if proposal.kind == ConnectorRequest.kind:
        raise NotApplicable(_("A connector has to be built by someone, who then marks the proposal applied."))
    if change is None:
        raise NotApplicable(_("The proposal has figures only, and no change to apply."))
    needed = change.get("add_skills")
    for name in needed if isinstance(needed, list) else []:
        if isinstance(name, str) and not skills_named(actor, [name]):
            raise NotApplicable(
                _("The skill %(name)s has not been created yet; apply its proposal first.") % {"name": name}
            )
    return change


def _writer(actor: Actor, proposal: Proposal) -> Actor:
    """The caller, with leave to write this one draft even if they are only a reviewer."""
    kind = KINDS[proposal.kind]
    role = Role.ADMINISTRATOR if kind.takes_effect else Role.REVIEWER
    actor.need(*kind.capabilities, role=role, on=target_of(proposal))
    return replace(actor, applying=True, role=max(actor.role, Role.EDITOR))


def need_target_unchanged(proposal: Proposal, change: Json) -> None:
    if KINDS[proposal.kind].replaces(change) and target_moved_on(proposal):
        message = _("%(name)s has a newer version than the one this change was made for.")
        raise TargetChanged(message % {"name": proposal.target_name})


def _published(actor: Actor, written: Written) -> Written:
    if isinstance(written, Version) and written.is_draft:
        return draft_publish(actor, written.parent, written.number)
    return written


def _reference(written: list[Written]) -> Json:
    first = written[0]
    if isinstance(first, Memory):
        return {"kind": "memory", "id": first.id, "draft": False}
    kind = target_kind(first.parent)
    reference = {"kind": kind, "id": first.parent_id, "version": first.number, "draft": first.is_draft}
    others = [each.parent_id for each in written[1:] if isinstance(each, Version)]
    return reference | {"other_ids": others} if others else reference
