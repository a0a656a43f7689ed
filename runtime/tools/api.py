from django.db.models import QuerySet

from runtime.tools import services
from runtime.tools.models import Tool
from runtime.tools.schemas import ToolIn, ToolOut, ToolPatch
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
        """Delete a tool."""
        services.tool_delete(self.actor, id)
