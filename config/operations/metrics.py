"""`/metrics` for Prometheus. It does not exist until `CORE_METRICS_TOKEN` is set."""

import os
from collections.abc import Iterator

from django.db import connection
from django.db.models import Min, Sum
from django.http import Http404, HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from evaluations.runs.models import UNFINISHED, Run
from improvements.analyses.models import Analysis
from tenants.organisations.models import Organisation
from tenants.usage.models import Spend

JOBS: dict[str, type[Run | Analysis]] = {"run": Run, "analysis": Analysis}
SPEND = {
    "calls": ("trialcore_model_calls", "Model calls."),
    "unpriced_calls": ("trialcore_unpriced_model_calls", "Model calls whose cost is unknown."),
    "cost_eur": ("trialcore_model_cost_eur", "Cost of the model calls whose cost is known."),
}

REGISTRY = CollectorRegistry()
REQUEST_SECONDS = Histogram(
    "trialcore_request_seconds",
    "Time that this web server took to answer.",
    ["method", "route", "status"],
    buckets=(0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30),
    registry=REGISTRY,
)


class Stored(Collector):
    """Read from the database at each scrape, so every web server reports the same."""

    def collect(self) -> Iterator[Metric]:
        yield from _jobs()
        yield from _spend()
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_database_size(current_database())")
            yield GaugeMetricFamily("trialcore_database_bytes", "Size of the database.", cursor.fetchone()[0])


REGISTRY.register(Stored())


def _jobs() -> Iterator[Metric]:
    jobs = GaugeMetricFamily("trialcore_jobs", "Unfinished work.", labels=["kind", "status"])
    waits = GaugeMetricFamily("trialcore_queued_seconds", "Age of the oldest queued job.", labels=["kind"])
    for kind, model in JOBS.items():
        for status in UNFINISHED:
            jobs.add_metric([kind, status], model._default_manager.filter(status=status).count())
        oldest = model._default_manager.filter(status="queued").aggregate(at=Min("created_at"))["at"]
        waits.add_metric([kind], (timezone.now() - oldest).total_seconds() if oldest else 0)
    yield from (jobs, waits)


def _spend() -> Iterator[Metric]:
    # An organisation's totals include those below it.
    days = Spend.objects.filter(scope_id__in=Organisation.objects.filter(parent=None).values("id"))
    totals = days.aggregate(**{column: Sum(column, default=0) for column in SPEND})
    for column, (name, meaning) in SPEND.items():
        yield CounterMetricFamily(name, meaning, float(totals[column]))


def metrics(request: HttpRequest) -> HttpResponse:
    token = os.environ.get("CORE_METRICS_TOKEN")
    if not token:
        raise Http404
    if not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {token}"):
        return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(generate_latest(REGISTRY), content_type=CONTENT_TYPE_LATEST)
