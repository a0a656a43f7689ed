from django.urls import path

from runtime.tools import views
from runtime.tools.api import ConnectorApi, ToolApi
from tenants.api.views import routes

api = [*routes("tools", ToolApi), *routes("connectors", ConnectorApi)]

console = [
    path("tools", views.tool_list, name="tools"),
    path("tools/new", views.tool_new, name="tool-new"),
    path("tools/connectors/new", views.connector_new, name="connector-new"),
    path("tools/connectors/<id>", views.connector_detail, name="connector"),
    path("tools/connectors/<id>/refresh", views.connector_refresh, name="connector-refresh"),
    path("tools/connectors/<id>/delete", views.connector_delete, name="connector-delete"),
    path("tools/<id>", views.tool_detail, name="tool"),
    path("tools/<id>/delete", views.tool_delete, name="tool-delete"),
]
