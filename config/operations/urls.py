from django.urls import path

from config.operations.health import healthz
from config.operations.metrics import metrics

public = [path("healthz", healthz, name="healthz"), path("metrics", metrics, name="metrics")]
