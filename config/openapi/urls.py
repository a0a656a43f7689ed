from django.urls import path

from config.openapi import views

public = [
    path("api/v1/openapi.json", views.schema, name="api-schema"),
    path("api/reference", views.reference_page, name="api-reference"),
]
