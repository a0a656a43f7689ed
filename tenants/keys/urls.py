from tenants.api.views import routes
from tenants.keys.api import KeyApi

api = routes("keys", KeyApi)
