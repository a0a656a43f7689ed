from django.urls import path

from tenants.api.views import routes
from tenants.usage import views
from tenants.usage.api import UsageApi

api = routes("usage", UsageApi)
console = [
    path("usage", views.usage, name="usage"),
    path("usage/lines", views.usage_lines, name="usage-lines"),
]
