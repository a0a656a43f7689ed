from evaluations.comparisons.schemas import BaselineQuery, CompareQuery, Comparison
from evaluations.comparisons.services import runs_compare
from evaluations.runs.models import Run
from evaluations.suites.models import NEEDS, Suite
from tenants.api.views import ApiViewSet, endpoint


class ComparisonApi(ApiViewSet):
    capability = NEEDS

    @endpoint(query=CompareQuery, returns=Comparison)
    def compare(self, id: str, query: CompareQuery) -> Comparison:
        """Compare two finished runs step by step, and say whether the difference can be believed."""
        suite = Suite.find(self.actor, id)
        baseline = Run.find(self.actor, query.baseline, suite=suite)
        return runs_compare(baseline, Run.find(self.actor, query.candidate, suite=suite), query.margin)

    @endpoint(query=BaselineQuery, returns=Comparison)
    def compare_run(self, run_id: str, query: BaselineQuery) -> Comparison:
        """Compare a run with a baseline by their ids alone, since the run of a file may have no suite."""
        return runs_compare(Run.find(self.actor, query.baseline), Run.find(self.actor, run_id), query.margin)
