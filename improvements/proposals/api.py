from django.db.models import QuerySet
from rest_framework.decorators import action
from rest_framework.response import Response

from improvements.access import ImprovementsApi
from improvements.proposals.applying import TARGETS, proposal_apply
from improvements.proposals.models import Proposal
from improvements.proposals.schemas import ApplyIn, Decision, ProposalFilter, ProposalOut, WholeProposalOut
from improvements.proposals.services import proposal_decide, proposal_list
from improvements.trials.proofs import with_proofs
from tenants.api.views import endpoint
from tenants.schemas import Json


class ProposalApi(ImprovementsApi):
    @endpoint(query=ProposalFilter, lists=ProposalOut, consistent=True)
    def list(self, query: ProposalFilter) -> QuerySet[Proposal]:
        """List the proposals about what the policy reaches."""
        return proposal_list(self.actor, query).prefetch_related(with_proofs())

    @endpoint(returns=WholeProposalOut, consistent=True)
    def retrieve(self, id: str) -> Proposal:
        """Read a proposal, with the evidence that it rests on."""
        return Proposal.find(self.actor, id)

    @endpoint(body=Decision, returns=WholeProposalOut)
    def partial_update(self, id: str, body: Decision) -> Proposal:
        """Accept, dismiss or reopen a proposal, or mark it applied by hand."""
        return proposal_decide(self.actor, id, body)

    @action(detail=True, methods=["post"])
    @endpoint(body=ApplyIn, returns=WholeProposalOut, status=201)
    def apply(self, id: str, body: ApplyIn) -> Response:
        """Write the proposal's change. For most kinds that is a draft, which an administrator publishes."""
        proposal = proposal_apply(self.actor, id, body.change)
        return Response(
            WholeProposalOut.model_validate(proposal), 201, headers=self._location(proposal.applied_ref)
        )

    def _location(self, reference: Json) -> dict[str, str]:
        if reference["draft"] and self.actor.key:
            return {}
        base = self.request.path.rpartition("/improvements/")[0]
        if reference["kind"] == "memory":
            return {"Location": f"{base}/memory/{reference['id']}"}
        collection = TARGETS[reference["kind"]].capability
        return {"Location": f"{base}/{collection}/{reference['id']}/versions/{reference['version']}"}
