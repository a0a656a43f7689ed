from django.db.models import QuerySet
from rest_framework.decorators import action

from improvements.access import ImprovementsApi
from improvements.analyses.models import Analysis, AnalysisTrace
from improvements.analyses.schemas import AnalysisOut, AnalysisTraceOut
from improvements.analyses.services import analysis_start
from tenants.api.views import endpoint


class AnalysisApi(ImprovementsApi):
    @endpoint(lists=AnalysisOut)
    def list(self) -> QuerySet[Analysis]:
        """List the organisation's analyses."""
        return Analysis.visible_to(self.actor)

    @endpoint(returns=AnalysisOut, status=202, idempotent=True)
    def create(self) -> Analysis:
        """Queue an analysis now."""
        return analysis_start(self.actor)

    @endpoint(returns=AnalysisOut)
    def retrieve(self, id: str) -> Analysis:
        """Read an analysis: the period that it read, and each check's outcome and counts."""
        return Analysis.find(self.actor, id)

    @action(detail=True)
    @endpoint(lists=AnalysisTraceOut)
    def traces(self, id: str) -> QuerySet[AnalysisTrace]:
        """List what an analysis sent to the model, and what came back."""
        return AnalysisTrace.visible_to(self.actor).filter(analysis=Analysis.find(self.actor, id))
