from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from evaluations.suites.scenarios import Scenario, ids_check
from runtime.versions.schemas import VersionedOut, VersionOut
from tenants.schemas import Description, Json, Name, Out, Ref, Schema, omitted


def _distinct(scenarios: list[Scenario]) -> list[Scenario]:
    ids_check(scenario.id for scenario in scenarios)
    return scenarios


Agents = Annotated[list[Ref], Field(min_length=1, max_length=32)]
Concurrency = Annotated[int, Field(ge=1, le=1000)]
Scenarios = Annotated[list[Scenario], AfterValidator(_distinct)]


class Measured(Schema):
    agents: Agents
    judge_model: Name | None = None


class SuiteContent(Measured):
    scenarios: Scenarios


class SuitePatch(Measured):
    name: Name = omitted()
    description: Description | None = None
    run_as_key_id: Ref | None = Field(None, description="The key that its runs are booked on.")
    concurrency: Concurrency | None = Field(
        None, description="How many of its scenarios may run at once, for agents whose tools share state."
    )
    agents: Agents = omitted()


class SuiteIn(SuitePatch):
    name: Name
    agents: Agents


class StepOut(Out):
    id: str
    input: str
    checks: list[Json]


class ScenarioOut(Out):
    id: str
    object: Literal["evaluation_scenario"] = "evaluation_scenario"
    title: str
    description: str
    variables: Json
    tool_variables: Json
    tool_mocks: dict[str, list[Json]]
    steps: list[StepOut]
    simulation: Json | None


class _Shown(Out):
    agents: list[str]
    judge_model: str | None
    scenarios: list[ScenarioOut]


class SuiteOut(_Shown, VersionedOut):
    object: Literal["evaluation"] = "evaluation"
    description: str | None
    run_as_key_id: str | None
    concurrency: int | None


class SuiteVersionOut(_Shown, VersionOut):
    object: Literal["evaluation_version"] = "evaluation_version"
