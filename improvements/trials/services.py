"""Proving a proposal, and what follows when its runs have ended."""

from collections import Counter

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from evaluations.runs.models import UNFINISHED
from improvements.access import need_improvements
from improvements.proposals.applying import target_of
from improvements.proposals.automatic import auto_apply
from improvements.proposals.changes import KINDS
from improvements.proposals.changes.revisions import AgentTrim
from improvements.proposals.models import Proposal
from improvements.settings.services import analysis_model, settings_of
from improvements.trials.budget import NoTrial, budget_free, need_budget, trial_runner
from improvements.trials.candidates import PROVABLE, candidate_for, ground_for, reproducing_scenarios
from improvements.trials.models import RUNS, Trial
from improvements.trials.planning import Plan, trial_plan, trial_queue
from improvements.trials.proofs import NOT_PROVED, proof_standing, same_change
from improvements.trials.results import trial_settle
from improvements.trials.schemas import TrialEstimateOut, TrialIn
from tenants.actors import Actor
from tenants.errors import Conflict, Refusal
from tenants.operators.roles import Role


@transaction.atomic
def proof_start(actor: Actor, proposal_id: str, data: TrialIn) -> Proposal:
    need_improvements(actor, Role.REVIEWER)
    proposal = Proposal.find(actor, proposal_id, lock=True)
    trial_queue(actor, proof_plan(actor, proposal, data), proposal=proposal)
    return proposal


def proof_plan(actor: Actor, proposal: Proposal, data: TrialIn) -> Plan:
    """Refuses whatever starting the trial would, and writes nothing."""
    need_improvements(actor, Role.REVIEWER)
    if not proposal.is_live:
        raise Conflict(_("Only an open or accepted proposal can be tried."))
    change = proposal.suggested if data.change is None else data.change
    # A trial calls real tools, so playing one's own words takes the role that starts runs.
    role = Role.REVIEWER if same_change(change, proposal.suggested) else Role.EDITOR
    actor.need(*KINDS[proposal.kind].capabilities, role=role, on=target_of(proposal))
    if proposal.trials.filter(status="running").exists():
        raise Conflict(_("A trial of this proposal is already running."))
    agent, suite = ground_for(actor, proposal, data.agent_id)
    candidate = candidate_for(actor, proposal, change, agent)
    runner = trial_runner(actor.organisation, settings_of(actor.organisation).trial_key_id)
    plan = trial_plan(
        actor,
        runner,
        candidate,
        suite,
        repeats=data.repeats,
        reproducing=reproducing_scenarios(actor, proposal),
        spare_judge=analysis_model(actor.organisation)[0],
    )
    need_budget(runner, plan.estimate_eur)
    return plan


def plan_summary(plan: Plan) -> TrialEstimateOut:
    reproducing = plan.runs.get("reproducing_baseline")
    return TrialEstimateOut(
        agent_id=plan.candidate.agent.id,
        evaluation_id=plan.suite.id,
        scenarios=len(plan.runs["baseline"].scenarios),
        reproducing_scenarios=len(reproducing.scenarios) if reproducing else 0,
        cost_eur=plan.estimate_eur,
        budget_left_eur=budget_free(plan.runner),
        real_tools=plan.real_tools,
    )


def prove_unproved(actor: Actor, proposal_id: str, counts: Counter[str]) -> None:
    """For an analysis. A proposal is proved again only when its proof has failed or is out of date."""
    proposal = Proposal.objects.get(pk=proposal_id)
    if proposal.kind not in PROVABLE - {AgentTrim.kind} or not proposal.is_live:
        return
    proof = proof_standing(proposal, proposal.suggested)
    if proof and proof.trial.status != "failed" and not proof.out_of_date:
        return
    try:
        proof_start(actor, proposal.id, TrialIn())
    except NoTrial as refusal:
        counts[refusal.code] += 1
    except Refusal:
        counts["not_provable"] += 1
    else:
        counts["queued"] += 1


def trials_due() -> QuerySet[Trial]:
    going = Q(*(Q(**{f"{name}__status__in": UNFINISHED}) for name in RUNS), _connector=Q.OR)
    return Trial.objects.filter(status="running").exclude(going)


def trials_settle() -> None:
    """A django-q2 task, safe to run twice."""
    for trial_id, proposal_id in list(trials_due().order_by("id").values_list("id", "proposal_id")):
        with transaction.atomic():
            # The proposal first, as applying it locks them.
            proposal = Proposal.objects.select_for_update(no_key=True).filter(pk=proposal_id).first()
            if trial := Trial.objects.select_for_update().filter(pk=trial_id, status="running").first():
                trial_settle(trial)
                if proposal:
                    _proof_ended(proposal)


def _proof_ended(proposal: Proposal) -> None:
    """An analysis that held the proposal back only for want of a proof gets its way now."""
    if proposal.auto_apply_refused == NOT_PROVED and settings_of(proposal.organisation).prove_automatically:
        auto_apply(Actor(proposal.organisation), proposal.id)
