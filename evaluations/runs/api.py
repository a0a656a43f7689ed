from django.db.models import QuerySet
from django.http import HttpResponse
from rest_framework.decorators import action

from evaluations.runs.again import run_regrade, run_retry
from evaluations.runs.estimates import runs_estimate
from evaluations.runs.models import Run
from evaluations.runs.schemas import EstimateOut, RetryIn, RunFilter, RunIn, RunOut, RunQuery, WholeRunOut
from evaluations.runs.services import run_cancel
from evaluations.runs.starting import runs_start
from evaluations.runs.whole import run_response
from evaluations.suites.models import NEEDS, Suite
from tenants.api.media import media
from tenants.api.views import ApiViewSet, endpoint


class RunApi(ApiViewSet):
    capability = NEEDS
    lookup_url_kwarg = "run_id"

    @endpoint(body=RunIn, lists=RunOut, status=202, also=("threads",), idempotent=True)
    def create(self, id: str, body: RunIn) -> list[Run]:
        """Queue a run of an evaluation for each linked agent, or for one."""
        return runs_start(self.actor, Suite.find(self.actor, id), body)

    @action(detail=False, methods=["post"])
    @endpoint(body=RunIn, lists=EstimateOut, also=("threads",))
    def estimate(self, id: str, body: RunIn) -> list[EstimateOut]:
        """What these runs would cost. Nothing is started."""
        return runs_estimate(self.actor, Suite.find(self.actor, id), body)

    @endpoint(query=RunFilter, lists=RunOut)
    def list(self, id: str, query: RunFilter) -> QuerySet[Run]:
        """List an evaluation's runs, without their scenarios and results."""
        return Run.visible_to(self.actor).filter(suite=Suite.find(self.actor, id), **query.filters())

    @endpoint(query=RunQuery, returns=WholeRunOut)
    @media(or_returns=RunOut)
    def retrieve(self, id: str, run_id: str, query: RunQuery) -> HttpResponse:
        """Read a run. Ask again to follow its progress."""
        return run_response(self._run(id, run_id), query)

    @action(detail=True, methods=["post"])
    @endpoint(returns=RunOut)
    def cancel(self, id: str, run_id: str) -> Run:
        """Stop a run. Steps in flight are not saved, though their cost is booked."""
        return run_cancel(self.actor, self._run(id, run_id))

    @action(detail=True, methods=["post"])
    @endpoint(body=RetryIn, returns=RunOut, status=202, also=("threads",), idempotent=True)
    def retry(self, id: str, run_id: str, body: RetryIn) -> Run:
        """Queue a new run of only the scenarios that errored."""
        return run_retry(self.actor, self._run(id, run_id), body.include_failed)

    @action(detail=True, methods=["post"])
    @endpoint(returns=RunOut, status=202, also=("threads",), idempotent=True)
    def regrade(self, id: str, run_id: str) -> Run:
        """Queue a new run that grades the stored answers with today's checks, and calls no agent."""
        return run_regrade(self.actor, self._run(id, run_id))

    def _run(self, suite_id: str, run_id: str) -> Run:
        return Run.find(self.actor, run_id, suite_id=suite_id)


class AnyRunApi(ApiViewSet):
    """By a run's id alone, since the run of a file may have no evaluation."""

    capability = NEEDS

    @endpoint(query=RunQuery, returns=WholeRunOut)
    @media(or_returns=RunOut)
    def retrieve(self, run_id: str, query: RunQuery) -> HttpResponse:
        """Read a run by its id alone."""
        return run_response(Run.find(self.actor, run_id), query)

    @endpoint(returns=RunOut)
    def cancel(self, run_id: str) -> Run:
        """Stop a run by its id alone."""
        return run_cancel(self.actor, Run.find(self.actor, run_id))
