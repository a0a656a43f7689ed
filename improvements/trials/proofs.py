"""A trial as a proposal's proof: whether it still holds, and what it allows."""

from dataclasses import dataclass
from typing import Any

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import Func, IntegerField, OuterRef, Prefetch, QuerySet, TextField, Value
from django.db.models import prefetch_related_objects as prefetch
from django.db.models.functions import Concat

from improvements.proposals.models import Proposal
from improvements.trials.models import Trial
from improvements.trials.results import cannot_show, regressed_in, shows_harm
from improvements.trials.schemas import ProofOut
from runtime.agents.models import Agent
from runtime.prompts.models import Prompt
from runtime.skills.models import Skill
from runtime.versions.merge import same
from runtime.versions.models import Versioned
from tenants.actors import Actor
from tenants.locks import snapshot
from tenants.schemas import Json

BASES: dict[str, type[Versioned]] = {"agents_now": Agent, "prompts_now": Prompt, "skills_now": Skill}
NOT_PROVED, HARMFUL = "not_proved", "harmful"


@dataclass
class Proof:
    """A trial, held against the `change` that would be applied."""

    proposal: Proposal
    trial: Trial
    change: Json | None

    @property
    def change_differs(self) -> bool:
        return not same_change(self.trial.tried, self.change)

    @property
    def base_moved(self) -> bool:
        """Applying moves the base itself, so from then on it counts as it stood at that moment."""
        if self.proposal.status == "applied":
            return self.trial.moved_before_apply
        return sum(len(getattr(self.trial, name)) for name in BASES) < len(self.trial.bases)

    @property
    def out_of_date(self) -> bool:
        return self.change_differs or self.base_moved

    @property
    def regressed(self) -> list[Json]:
        return regressed_in(self.trial.result) if self.trial.result else []

    @property
    def harmful(self) -> bool:
        return bool(self.trial.result) and shows_harm(self.trial.result)

    @property
    def cleared(self) -> bool:
        return self.trial.status == "completed" and not self.out_of_date and not self.harmful

    @property
    def cannot_show(self) -> str | None:
        return cannot_show(self.trial.result["scenarios"], self.trial.repeats) if self.trial.result else None


def same_change(one: Json | None, other: Json | None) -> bool:
    return same(_said(one or {}), _said(other or {}))


def with_proofs() -> Any:
    """For `prefetch_related`, so that a list of proposals costs one query more."""
    return Prefetch("trials", with_bases(Trial.objects.order_by("-id")), to_attr="proofs")


def with_bases(trials: QuerySet[Trial]) -> QuerySet[Trial]:
    """A `Proof` needs these: which of the trial's bases are still the published version."""
    return trials.annotate(**{name: _still_current(kind) for name, kind in BASES.items()})


@snapshot()
def proposal_with_proofs(actor: Actor, proposal_id: str) -> Proposal:
    """The end of a proof can publish the proposal, so a page must not show one without the other."""
    proposal = Proposal.find(actor, proposal_id)
    prefetch([proposal], with_proofs())
    return proposal


def proofs_of(proposal: Proposal, change: Json | None) -> list[Proof]:
    """Newest first."""
    if "proofs" not in vars(proposal):  # Building the query takes milliseconds, also when it is not run.
        prefetch([proposal], with_proofs())
    return [Proof(proposal, trial, change) for trial in vars(proposal)["proofs"]]


def proof_standing(proposal: Proposal, change: Json | None) -> Proof | None:
    """The newest proof of this very change, so that trying an edit hides nothing about the original."""
    return next((proof for proof in proofs_of(proposal, change) if not proof.change_differs), None)


def proof_objection(proposal: Proposal, required: bool) -> str | None:
    """Why an analysis may not publish it. Harm that was measured counts also where no proof is required."""
    own = proof_standing(proposal, proposal.suggested)
    if required and not (own and own.trial.result and not own.out_of_date):
        return NOT_PROVED
    # A finding that went and came back has a new proposal, which may hold the same change.
    alike = proposal.same_finding().filter(part=proposal.part)
    tried = Trial.objects.filter(proposal__in=alike, status="completed").order_by("id")
    proofs = (Proof(proposal, trial, proposal.suggested) for trial in tried)
    # A prompt or skill may have been tried on several agents, and the last word on each counts.
    last = {proof.trial.agent_id: proof for proof in proofs if not proof.change_differs}
    return HARMFUL if any(proof.harmful for proof in last.values()) else None


def proofs_freeze(proposal: Proposal) -> None:
    """Just before a proposal is applied."""
    for proof in proofs_of(proposal, None):
        proof.trial.change(moved_before_apply=proof.base_moved)


def proof_shown(proposal: Proposal) -> ProofOut | None:
    proofs = proofs_of(proposal, proposal.suggested)
    if not proofs:
        return None
    proof = proofs[0] if proposal.is_live else proof_standing(proposal, proposal.suggested) or proofs[0]
    trial = proof.trial
    private = proposal.for_key and proof.change_differs and trial.created_by.startswith("operator:")
    return ProofOut.model_validate(
        vars(trial)
        | {name: getattr(proof, name) for name in ("out_of_date", "cleared", "cannot_show")}
        | {"trial_id": trial.id, "change": None if private else trial.tried}
        | {"estimated_cost_eur": trial.estimate_eur}
        | {side: {"run_id": getattr(trial, f"{side}_id")} for side in ("baseline", "candidate")}
        | (trial.result or {})
    )


def _still_current(kind: type[Versioned]) -> ArraySubquery:
    name = Concat("id", Value("/"), "version", output_field=TextField())
    place = Func(OuterRef("bases"), name, function="array_position", output_field=IntegerField())
    rows: QuerySet[Any] = kind._default_manager.filter(organisation=OuterRef("organisation"), deleted_at=None)
    return ArraySubquery(rows.alias(place=place).filter(place__isnull=False).values("id"))


def _said(change: Json) -> Json:
    return {name: value for name, value in change.items() if value not in (None, [])}
