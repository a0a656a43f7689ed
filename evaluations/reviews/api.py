from evaluations.reviews.schemas import AgreementOut, ReviewIn
from evaluations.reviews.services import agreement_list, check_review
from evaluations.runs.models import Run, StepResult
from evaluations.runs.schemas import StepResultOut
from evaluations.suites.models import NEEDS, Suite
from tenants.api.views import ApiViewSet, endpoint


class ReviewApi(ApiViewSet):
    capability = NEEDS

    @endpoint(body=ReviewIn, returns=StepResultOut)
    def create(self, id: str, run_id: str, body: ReviewIn) -> StepResult:
        """Confirm or overrule a judged check. Only an operator can."""
        return check_review(self.actor, Run.find(self.actor, run_id, suite_id=id), body)

    @endpoint(lists=AgreementOut)
    def agreement(self, id: str) -> list[AgreementOut]:
        """How often each judge model of an evaluation agreed with operators."""
        return agreement_list(Suite.find(self.actor, id), Run.visible_to(self.actor))
