from tenants.api.views import routes
from tenants.audit.api import AuditApi

api = routes("audit", AuditApi)
