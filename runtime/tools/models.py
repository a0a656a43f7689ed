from django.db import models
from django.utils import timezone

from runtime.tools.calling import ToolSpec
from tenants.actors import Actor
from tenants.columns import Document, Text
from tenants.organisations.models import Organisation
from tenants.owned import Owned
from tenants.sealed import unseal


class WithHeaders(Owned):
    sealed_headers = Text(null=True)

    class Meta(Owned.Meta):
        abstract = True

    @property
    def headers(self) -> dict[str, str]:
        return unseal(self.sealed_headers) if self.sealed_headers else {}

    @property
    def header_names(self) -> list[str]:
        return list(self.headers)


class Connector(WithHeaders):
    """An MCP server, whose tools are stored as `<connector>__<tool>`."""

    prefix = "con"

    name = Text()
    url = Text()
    variables = Document(default=dict)
    refreshed_at = models.DateTimeField(default=timezone.now)

    class Meta(Owned.Meta):
        constraints = [models.UniqueConstraint(fields=["organisation", "name"], name="connector_name")]

    def __str__(self) -> str:
        return str(self.name)

    @classmethod
    def reach(cls, actor: Actor) -> models.Q:
        """A connector is one thing, so it is in reach only when all its tools are."""
        if not (allowed := actor.allowed("tools")):
            return models.Q()
        return ~models.Q(models.Exists(Tool.objects.filter(connector=models.OuterRef("pk")).exclude(allowed)))

    @classmethod
    def listed(cls, actor: Actor) -> models.QuerySet["Connector"]:
        tools = Tool.objects.only("name", "connector_id", "withdrawn").order_by("name")
        return cls.visible_to(actor).prefetch_related(models.Prefetch("tools", tools))

    @property
    def tool_names(self) -> list[str]:
        return sorted(tool.name for tool in self.tools.all())


class Tool(WithHeaders):
    prefix = "tool"

    name = Text()
    description = Text()
    parameters = Document()
    http = Document(null=True)
    variables = Document(default=dict)
    connector = models.ForeignKey(Connector, models.CASCADE, null=True, related_name="tools")
    remote_name = Text(null=True)
    withdrawn = models.BooleanField(default=False)  # Its server lists it no more, but an agent names it.

    class Meta(Owned.Meta):
        constraints = [models.UniqueConstraint(fields=["organisation", "name"], name="tool_name")]

    def __str__(self) -> str:
        return str(self.name)

    @classmethod
    def reach(cls, actor: Actor) -> models.Q:
        return actor.allowed("tools")

    def spec(self) -> ToolSpec:
        return ToolSpec(
            name=self.name,
            description=self.description,
            parameters=self.parameters,
            http=self.http,
            connector_url=self.connector.url if self.connector else None,
            remote_name=self.remote_name,
            headers=(self.connector or self).headers,
            variables=self.variables,
        )


def secret_variables(organisation: Organisation) -> set[str]:
    """The names that any tool of the organisation declares secret."""
    declared = Tool.objects.filter(organisation=organisation).values_list("variables", flat=True)
    return {name for variables in declared for name, variable in variables.items() if variable.get("secret")}
