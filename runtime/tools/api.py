from django.db.models import QuerySet
from rest_framework.decorators import action

from runtime.tools import connectors, services
from runtime.tools.models import Connector, Tool
from runtime.tools.schemas import (
    ConnectorIn,
    ConnectorOut,
    ConnectorPatch,
    RefreshIn,
    ToolIn,
    ToolOut,
    ToolPatch,
)
from runtime.versions.schemas import NameFilter
from tenants.api.views import ApiViewSet, endpoint


class ToolApi(ApiViewSet):
    capability = ("tools",)

    @endpoint(query=NameFilter, lists=ToolOut)
    def list(self, query: NameFilter) -> QuerySet[Tool]:
        """List the tools that the policy allows."""
        return Tool.visible_to(self.actor).filter(**query.filters())

    @endpoint(body=ToolIn, returns=ToolOut, status=201)
    def create(self, body: ToolIn) -> Tool:
        """Add a tool. Without `http` it is only a declaration, usable with mocks."""
        return services.tool_create(self.actor, body)

    @endpoint(returns=ToolOut)
    def retrieve(self, id: str) -> Tool:
        """Read a tool."""
        return Tool.find(self.actor, id)

    @endpoint(body=ToolPatch, returns=ToolOut)
    def partial_update(self, id: str, body: ToolPatch) -> Tool:
        """Change a tool. Its name stays, since agents refer to it."""
        return services.tool_update(self.actor, id, body)

    @endpoint(status=204)
    def destroy(self, id: str) -> None:
        """Delete a tool that no agent's latest version uses."""
        services.tool_delete(self.actor, id)


class ConnectorApi(ApiViewSet):
    capability = ("tools",)

    @endpoint(query=NameFilter, lists=ConnectorOut)
    def list(self, query: NameFilter) -> QuerySet[Connector]:
        """List the MCP connectors."""
        return Connector.listed(self.actor).filter(**query.filters())

    @endpoint(body=ConnectorIn, returns=ConnectorOut, status=201)
    def create(self, body: ConnectorIn) -> Connector:
        """Add the tools of an MCP server, each as `<connector>__<tool>`."""
        return connectors.connector_create(self.actor, body)

    @endpoint(returns=ConnectorOut)
    def retrieve(self, id: str) -> Connector:
        """Read a connector."""
        return Connector.find(self.actor, id)

    @endpoint(body=ConnectorPatch, returns=ConnectorOut)
    def partial_update(self, id: str, body: ConnectorPatch) -> Connector:
        """Change a connector, and read its tools again."""
        return connectors.connector_update(self.actor, id, body)

    @action(detail=True, methods=["post"])
    @endpoint(body=RefreshIn, returns=ConnectorOut)
    def refresh(self, id: str, body: RefreshIn) -> Connector:
        """Read the server's tools again."""
        return connectors.connector_refresh(self.actor, id, body)

    @endpoint(status=204)
    def destroy(self, id: str) -> None:
        """Delete a connector and its tools, if no agent's latest version uses one."""
        connectors.connector_delete(self.actor, id)
