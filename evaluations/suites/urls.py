from django.urls import path
from django.utils.translation import gettext_lazy as _

from evaluations.suites import schemas, views
from evaluations.suites.api import ScenarioApi
from evaluations.suites.models import Suite
from evaluations.suites.reading import describer
from runtime.versions.api import versioned_routes
from runtime.versions.views import VersionPages
from tenants.api.views import routes

api = [
    *versioned_routes(
        Suite,
        new=schemas.SuiteIn,
        patch=schemas.SuitePatch,
        content=schemas.SuiteContent,
        out=schemas.SuiteOut,
        version_out=schemas.SuiteVersionOut,
        needs=("agents",),
    ),
    *routes("evaluations/<id>/scenarios", ScenarioApi, "scenarios"),
]

console = [
    path("suites", views.suite_list, name="suites"),
    path("suites/new", views.suite_new, name="suite-new"),
    path("suites/<id>", views.suite_detail, name="suite"),
    path("suites/<id>/settings", views.suite_settings, name="suite-settings"),
    path("suites/<id>/delete", views.suite_delete, name="suite-delete"),
    *VersionPages(Suite, _("Suites"), describer, "suites/version.html", "suites/history.html").routes(),
]
