from rest_framework.decorators import action

from improvements.access import ImprovementsApi
from improvements.proposals.models import Proposal
from improvements.proposals.schemas import WholeProposalOut
from improvements.trials.schemas import TrialEstimateOut, TrialIn
from improvements.trials.services import plan_summary, proof_plan, proof_start
from tenants.api.views import endpoint


class TrialApi(ImprovementsApi):
    @action(detail=True, methods=["post"])
    @endpoint(body=TrialIn, returns=WholeProposalOut, status=202, idempotent=True)
    def trial(self, id: str, body: TrialIn) -> Proposal:
        """Try the change against the published version. The proposal's `proof` follows the trial."""
        return proof_start(self.actor, id, body)

    @action(detail=True, methods=["post"], url_path="trial/estimate")
    @endpoint(body=TrialIn, returns=TrialEstimateOut)
    def estimate(self, id: str, body: TrialIn) -> TrialEstimateOut:
        """What that trial would cost, and which tools it would really call. Nothing starts."""
        return plan_summary(proof_plan(self.actor, Proposal.find(self.actor, id), body))
