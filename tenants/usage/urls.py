from tenants.api.views import routes
from tenants.usage.api import UsageApi

api = routes("usage", UsageApi)
