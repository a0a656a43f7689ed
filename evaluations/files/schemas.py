from pydantic import ConfigDict, Field, field_validator

from evaluations.suites.scenarios import Scenario, ids_check
from tenants.schemas import Description, Name, Number, Schema


class Definition(Schema):
    """The body that makes an agent, a tool or a model. Its own route validates the rest."""

    model_config = ConfigDict(extra="allow")

    name: Name


class SuiteFile(Schema):
    """A suite as a file holds it: agents and the judge by name, so that it fits any installation."""

    name: Name
    description: Description = ""
    agents: list[Name | Definition] = Field([], max_length=100)
    judge_model: Name | None = None
    concurrency: Number | None = None
    models: list[Definition] = Field([], max_length=100)
    tools: list[Definition] = Field([], max_length=1000)
    scenarios: list[Scenario]

    @field_validator("scenarios")
    @classmethod
    def _distinct(cls, scenarios: list[Scenario]) -> list[Scenario]:
        ids_check(scenario.id for scenario in scenarios)
        return scenarios

    @property
    def agent_names(self) -> list[str]:
        return [agent if isinstance(agent, str) else agent.name for agent in self.agents]
