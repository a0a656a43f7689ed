from django.urls import path

from tenants.api.views import routes
from tenants.audit import views
from tenants.audit.api import AuditApi

api = routes("audit", AuditApi)
console = [path("audit", views.audit, name="audit")]
