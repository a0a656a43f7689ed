"""What became of a trial of a leaner agent."""

from django.db import transaction

from improvements.proposals.changes.revisions import AgentTrim
from improvements.trials.models import Trial
from improvements.trials.results import trial_settle
from improvements.trials.trimming import LEAST_SAVING
from runtime.versions.drafts import draft_discard
from runtime.versions.merge import same
from runtime.versions.models import DRAFT
from tenants.actors import Actor
from tenants.schemas import Json

JITTER_MS = 25  # Two runs of one agent can differ by this much.


@transaction.atomic
def trial_conclude(actor: Actor, trial_id: str) -> str:
    trial = Trial.objects.select_for_update().get(pk=trial_id)
    trial_settle(trial)
    if trial.status == "running":
        return "running"
    trial.change(outcome=(outcome := _outcome(trial)))
    if outcome not in ("proposed", "agent_deleted"):
        _discard_draft(actor, trial)
    return outcome


def _outcome(trial: Trial) -> str:
    if trial.agent.deleted_at:
        return "agent_deleted"
    if trial.agent.version != trial.agent_version:
        return "target_changed"
    if (result := trial.result) is None:
        return "run_failed"
    as_good = not result["regressed"] and result["candidate"]["score"] >= result["baseline"]["score"]
    return "proposed" if as_good and (is_cheaper(result) or is_faster(result)) else "not_better"


def is_cheaper(result: Json) -> bool:
    return bool((result["cost_change"] or 0) <= -float(LEAST_SAVING))


def is_faster(result: Json) -> bool:
    if (result["latency_change"] or 0) > -float(LEAST_SAVING):
        return False
    return bool(result["baseline"]["mean_latency_ms"] - result["candidate"]["mean_latency_ms"] >= JITTER_MS)


def _discard_draft(actor: Actor, trial: Trial) -> None:
    """Unless somebody has made it their own by editing it."""
    agent = trial.agent
    draft = agent.versions.filter(status=DRAFT, proposal_id=trial.id).first()
    measured = AgentTrim.parse(trial.tried).edit(
        actor, agent.versions.get(number=trial.agent_version).content
    )
    if draft and same(draft.content, measured) and actor.has("agents") and actor.allows("agents", agent.name):
        draft_discard(actor, agent, draft.number)
