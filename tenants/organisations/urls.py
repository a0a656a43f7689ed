from django.urls import path

from tenants.api.views import routes
from tenants.organisations import views
from tenants.organisations.api import ChildApi, ChildKeyApi, OrganisationApi

_organisation = OrganisationApi.as_view({"get": "retrieve", "patch": "partial_update"})

api = [
    path("organisation", _organisation, name="organisation"),
    *routes("organisations", ChildApi),
    *routes("organisations/<child_id>/keys", ChildKeyApi, "child-keys"),
]
public = [path("api/v1/tenants/<tenant_id>", _organisation, name="tenant")]
console = [
    path("settings", views.general, name="organisation"),
    path("settings/limits", views.limits, name="organisation-limits"),
    path("settings/rules", views.rule_list, name="subject-rules"),
    path("settings/rules/new", views.rule, name="subject-rule-new"),
    path("settings/rules/<id>", views.rule, name="subject-rule"),
    path("settings/rules/<id>/delete", views.rule_delete, name="subject-rule-delete"),
    path("settings/organisations", views.child_list, name="children"),
    path("settings/organisations/new", views.child_new, name="child-new"),
    path("settings/organisations/<id>", views.child, name="child"),
]
