from django.urls import path

from evaluations.comparisons import views
from evaluations.comparisons.api import ComparisonApi

api = [
    path("evaluations/<id>/compare", ComparisonApi.as_view({"get": "compare"}), name="runs-compare"),
    path("runs/<run_id>/compare", ComparisonApi.as_view({"get": "compare_run"})),
]
console = [
    path("runs/<run_id>/compare", views.compare, name="run-compare"),
    path("comparison", views.ticked, name="comparison"),
]
