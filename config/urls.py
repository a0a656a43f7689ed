"""Each subject's `urls` may list `api` routes, `console` pages and `public` pages."""

from typing import Any

from django.urls import include, path, re_path

from tenants.api.problems import unknown_route
from tenants.discovery import subject_modules

_modules = [
    module
    for package in ("tenants", "runtime", "evaluations", "improvements", "config")
    for module in subject_modules(package, "urls")
]


def _gather(name: str) -> list[Any]:
    return [pattern for module in _modules for pattern in getattr(module, name, [])]


urlpatterns = [
    path("api/v1/", include((_gather("api"), "api"))),
    path("api/v1/tenants/<tenant_id>/", include((_gather("api"), "twin"))),
    path("o/<tenant_id>/", include(_gather("console"))),
    *_gather("public"),
    re_path(r"^api/", unknown_route),
]

handler400 = "tenants.console.refusals.bad_request"
handler403 = "tenants.console.refusals.forbidden"
handler404 = "tenants.console.refusals.not_found"
handler429 = "tenants.console.refusals.too_many"
handler500 = "tenants.console.refusals.broken"
