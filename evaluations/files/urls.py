from django.urls import path

from evaluations.files import views
from evaluations.files.api import RunFileApi, SuiteFileApi

api = [
    path("evaluations/import", SuiteFileApi.as_view({"post": "create"})),
    path("evaluations/<id>/export", SuiteFileApi.as_view({"get": "export"}), name="suite-export"),
    path("runs", RunFileApi.as_view({"post": "create"})),
    path("runs/<run_id>/export", RunFileApi.as_view({"get": "export"}), name="run-export"),
]
console = [path("suites/import", views.import_page, name="suite-import")]
