from runtime.tools.api import ConnectorApi, ToolApi
from tenants.api.views import routes

api = [*routes("tools", ToolApi), *routes("connectors", ConnectorApi)]
