from django.urls import path

from evaluations.runs import run_page, views
from evaluations.runs.api import AnyRunApi, RunApi
from tenants.api.views import routes

api = [
    *routes("evaluations/<id>/runs", RunApi, "runs"),
    path("runs/<run_id>", AnyRunApi.as_view({"get": "retrieve"})),
    path("runs/<run_id>/cancel", AnyRunApi.as_view({"post": "cancel"})),
]
console = [
    path("runs", views.runs, name="runs"),
    path("runs/<run_id>", run_page.run, name="run"),
    path("runs/<run_id>/changes", run_page.changes, name="run-changes"),
    path("runs/<run_id>/steps/<int:scenario>/<int:number>", run_page.step, name="run-step"),
    path("runs/<run_id>/cancel", views.cancel, name="run-cancel"),
    path("runs/<run_id>/retry", views.retry, name="run-retry"),
    path("runs/<run_id>/regrade", views.regrade, name="run-regrade"),
    path("suites/<id>/runs", views.suite_runs, name="suite-runs"),
    path("suites/<id>/runs/new", views.run_new, name="run-new"),
    path("suites/<id>/overview", views.suite_overview, name="suite-overview"),
]
