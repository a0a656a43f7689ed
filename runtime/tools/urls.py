from runtime.tools.api import ToolApi
from tenants.api.views import routes

api = routes("tools", ToolApi)
