"""`/metrics` for Prometheus. It does not exist until `CORE_METRICS_TOKEN` is set."""

import os
from collections.abc import Iterator

from django.http import Http404, HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django_q.models import OrmQ
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

REGISTRY = CollectorRegistry()
REQUEST_SECONDS = Histogram(
    "trialcore_request_seconds",
    "Time that this web server took to answer.",
    ["method", "route", "status"],
    buckets=(0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30),
    registry=REGISTRY,
)


class Work(Collector):
    """Read from the database at each scrape, so every web server reports the same."""

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily(
            "trialcore_tasks_waiting", "Tasks that no worker has taken.", OrmQ.objects.count()
        )


REGISTRY.register(Work())


def metrics(request: HttpRequest) -> HttpResponse:
    token = os.environ.get("CORE_METRICS_TOKEN")
    if not token:
        raise Http404
    if not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {token}"):
        return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(generate_latest(REGISTRY), content_type=CONTENT_TYPE_LATEST)
