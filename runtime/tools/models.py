from django.db import models

from runtime.tools.calling import ToolSpec
from tenants.actors import Actor
from tenants.columns import Document, Text
from tenants.organisations.models import Organisation
from tenants.owned import Owned
from tenants.sealed import unseal


class Connector(Owned):
    """An MCP server, whose tools are stored as `<connector>__<tool>`."""

    prefix = "con"

    name = Text()
    url = Text()
    sealed_headers = Text(null=True)
    variables = Document(default=dict)

    class Meta(Owned.Meta):
        constraints = [models.UniqueConstraint(fields=["organisation", "name"], name="connector_name")]


class Tool(Owned):
    prefix = "tool"

    name = Text()
    description = Text()
    parameters = Document()
    http = Document(null=True)
    sealed_headers = Text(null=True)
    variables = Document(default=dict)
    connector = models.ForeignKey(Connector, models.CASCADE, null=True, related_name="tools")
    remote_name = Text(null=True)

    class Meta(Owned.Meta):
        constraints = [models.UniqueConstraint(fields=["organisation", "name"], name="tool_name")]

    def __str__(self) -> str:
        return str(self.name)

    @classmethod
    def reach(cls, actor: Actor) -> models.Q:
        return actor.allowed("tools")

    def spec(self) -> ToolSpec:
        sealed = (self.connector or self).sealed_headers
        return ToolSpec(
            name=self.name,
            description=self.description,
            parameters=self.parameters,
            http=self.http,
            connector_url=self.connector.url if self.connector else None,
            remote_name=self.remote_name,
            headers=unseal(sealed) if sealed else {},
            variables=self.variables,
        )


def secret_variables(organisation: Organisation) -> set[str]:
    """The names that any tool of the organisation declares secret."""
    declared = Tool.objects.filter(organisation=organisation).values_list("variables", flat=True)
    return {name for variables in declared for name, variable in variables.items() if variable.get("secret")}
