from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints, model_validator

from improvements.proposals.models import Proposal
from improvements.trials.proofs import proof_shown
from improvements.trials.schemas import ProofOut
from tenants.api.paging import Paging
from tenants.schemas import Json, Out, Schema

Status = Literal["open", "accepted", "dismissed", "applied", "resolved"]
TargetKind = Literal["agent", "prompt", "skill", "evaluation", "memory_store"]


class ProposalFilter(Paging):
    status: Status | None = None
    check: str | None = Field(None, serialization_alias="check_name")
    target_kind: TargetKind | None = None
    target_id: str | None = None


class Decision(Schema):
    status: Status
    note: Annotated[str, StringConstraints(max_length=1000)] | None = None


class ApplyIn(Schema):
    change: Json | None = Field(
        None, description="A change of the same kind, in place of the proposal's own."
    )


class EvidenceOut(Out):
    response_id: str | None
    memory_id: str | None
    thread_id: str | None
    subject_id: str | None
    observed_at: datetime


class ProposalOut(Out):
    id: str
    object: Literal["improvement_proposal"] = "improvement_proposal"
    check: str = Field(validation_alias="check_name")
    kind: str
    status: Status
    agent_id: str | None = Field(description="The agent in whose traffic it was found.")
    analysis_id: str | None
    target_kind: TargetKind
    target_id: str | None
    target_name: str
    target_version: int | None
    title: str
    summary: str
    rationale: str | None
    figures: Json
    since_published: Json | None = Field(
        description="The figures over the turns since the change took effect."
    )
    change: Json | None = Field(validation_alias="suggested")
    has_placeholders: bool
    note: str | None
    decided_by: str | None
    decided_at: datetime | None
    applied_ref: Json | None
    auto_apply_refused: str | None
    proof: ProofOut | None = Field(description="Its latest trial.")
    created_at: datetime
    updated_at: datetime

    @model_validator(mode="before")
    @classmethod
    def _as_shown(cls, proposal: Proposal) -> Any:
        reference = proposal.applied_ref
        if reference and reference["draft"] and proposal.for_key:
            reference = {name: value for name, value in reference.items() if name != "version"}
        evidence = {"evidence": list(proposal.evidence.all())} if "evidence" in cls.model_fields else {}
        return vars(proposal) | evidence | {"applied_ref": reference, "proof": proof_shown(proposal)}


class WholeProposalOut(ProposalOut):
    evidence: list[EvidenceOut]
