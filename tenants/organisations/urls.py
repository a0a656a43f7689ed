from django.urls import path

from tenants.organisations.api import OrganisationApi

_organisation = OrganisationApi.as_view({"get": "retrieve", "patch": "partial_update"})

api = [path("organisation", _organisation, name="organisation")]
public = [path("api/v1/tenants/<tenant_id>", _organisation, name="tenant")]
