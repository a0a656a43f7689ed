"""From a finding and a draft to a stored proposal, only while the analysis holds its lease."""

from django.db import transaction
from django.utils import timezone

from improvements.analyses.models import Analysis
from improvements.detectors.base import MAX_EVIDENCE, Draft, Finding
from improvements.proposals.applying import proposal_vet, target_kind
from improvements.proposals.models import LIVE, MAIN, Evidence, Proposal
from improvements.pseudonymisation import placeholders
from runtime.memory.models import Memory
from runtime.turns.models import Response
from tenants.actors import Actor
from tenants.events.services import event_emit
from tenants.schemas import Json


@transaction.atomic
def proposal_write(
    actor: Actor, analysis: Analysis, check: str, finding: Finding, draft: Draft, earlier: Proposal | None
) -> Proposal | None:
    """Rewrites `earlier` if that is live. Raises the refusal that applying it would meet."""
    analysis.need_lease()
    known_by = {"check_name": check, "agent": finding.agent, "finding_key": finding.key, "part": draft.part}
    live = Proposal.objects.filter(organisation=actor.organisation, status__in=LIVE, **known_by)
    proposal = live.select_for_update().first()
    if proposal is None and earlier and earlier.is_live:
        return None  # Somebody decided on it meanwhile.
    if proposal and proposal.suggested and draft.change is None:
        return proposal  # A model that is down today costs no change that was drafted before.
    proposal = proposal or Proposal(organisation=actor.organisation, **known_by)
    for name, value in (_measured(analysis, finding) | _drafted(finding, draft)).items():
        setattr(proposal, name, value)
    proposal_vet(actor, proposal)
    new = proposal._state.adding
    proposal.save(force_insert=new)
    _evidence_replace(proposal, finding)
    if new:
        about = {name: getattr(proposal, name) for name in ("kind", "target_kind", "target_id")}
        event_emit(
            actor.organisation.id,
            "improvements.proposal.created",
            proposal_id=proposal.id,
            check=check,
            **about,
        )
    return proposal


@transaction.atomic
def proposal_refresh(analysis: Analysis, proposal: Proposal, finding: Finding) -> bool:
    """New figures and evidence. The change stays, since someone may have read, accepted or proved it."""
    analysis.need_lease()
    if not Proposal.objects.filter(pk=proposal.pk, status__in=LIVE).select_for_update().values_list("pk"):
        return False
    told = {"title": finding.title, "summary": finding.summary} if proposal.part == MAIN else {}
    proposal.change(**_measured(analysis, finding), **told, updated_at=timezone.now())
    _evidence_replace(proposal, finding)
    return True


def _measured(analysis: Analysis, finding: Finding) -> Json:
    return {"analysis_id": analysis.id, "figures": finding.figures, "impact": finding.impact}


def _drafted(finding: Finding, draft: Draft) -> Json:
    target = draft.target
    return {
        "kind": draft.kind,
        "target_kind": target_kind(target),
        "target_id": None if target._state.adding else target.id,
        "target_name": target.name,
        "target_version": getattr(target, "version", None),
        "title": draft.title or finding.title,
        "summary": draft.summary or finding.summary,
        "rationale": draft.rationale,
        "suggested": draft.change,
        "has_placeholders": bool(placeholders(draft.change)),
    }


def _evidence_replace(proposal: Proposal, finding: Finding) -> None:
    """Read again from the tables, so that a person who was erased meanwhile does not come back."""
    ids = [row.id for row in finding.evidence()]
    turns = Response.objects.filter(pk__in=ids).values_list("id", "thread_id", "subject_id", "created_at")
    records = Memory.objects.filter(pk__in=ids).values_list("id", "subject_id", "created_at")
    evidence = [
        *(
            Evidence(response_id=id, thread_id=thread, subject_id=who, observed_at=at)
            for id, thread, who, at in turns
        ),
        *(Evidence(memory_id=id, subject_id=who, observed_at=at) for id, who, at in records),
    ]
    newest = sorted(evidence, key=lambda each: each.observed_at, reverse=True)[:MAX_EVIDENCE]
    proposal.evidence.all().delete()
    for each in newest:
        each.proposal = proposal
    Evidence.objects.bulk_create(newest)
