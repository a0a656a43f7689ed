"""A scenario as it is written and stored, with every rule that needs no database."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from django.utils.translation import gettext as _
from pydantic import (
    AfterValidator,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema

from evaluations.checks import AnyCheck
from runtime.prompts.values import Variables
from tenants.schemas import Description, Json, LongText, Name, Ref, Schema, field_error

MAX_STEPS = 32
MAX_CHECKS = 16
MAX_MOCKED_TOOLS = 64
MAX_MOCKS = 64
SIMULATION = "evt_simulation"  # The step id under which a simulation has its results.


def _said(text: str) -> str:
    if not text.strip():
        raise ValueError(_("Write something here"))
    return text


def ids_check(ids: Iterable[str | None]) -> None:
    """For the validator of a list: refuses the second use of an id, on that item."""
    seen = set()
    for index, item_id in enumerate(ids):
        if item_id and item_id in seen:
            raise field_error(_("The id %(item_id)s is used twice") % {"item_id": item_id}, index, "id")
        seen.add(item_id)


def _not_reserved(step_id: str) -> str:
    if step_id == SIMULATION:
        raise ValueError("This id is reserved for a scenario's simulation")
    return step_id


StepId = Annotated[
    str, StringConstraints(pattern=r"^evt_[A-Za-z0-9]+$", max_length=64), AfterValidator(_not_reserved)
]
ScenarioId = Annotated[str, StringConstraints(pattern=r"^evs_[A-Za-z0-9]+$", max_length=64)]
Checks = Annotated[list[AnyCheck], Field(max_length=MAX_CHECKS)]


class Step(Schema):
    """One message of the user, and the rules for the answer."""

    id: StepId | None = None
    input: Annotated[LongText, AfterValidator(_said)]
    checks: Checks = []


class ToolMock(Schema):
    """Answers in a tool's place when `arguments` are a subset of the call's."""

    arguments: Json | None = None
    result: Any = None
    error: Annotated[Description, AfterValidator(_said)] | None = None

    @model_validator(mode="after")
    def _one_answer(self) -> Self:
        """Null is a result, but not beside an error: that is how a stored error is read back."""
        has_result = self.result is not None if self.error else "result" in self.model_fields_set
        if has_result == bool(self.error):
            raise field_error(_("Give either a result or an error"), "result")
        return self


class Simulation(Schema):
    """A model plays the user after the steps, and the checks grade the whole conversation."""

    persona: Annotated[Description, AfterValidator(_said)]
    goal: Annotated[Description, AfterValidator(_said)]
    max_turns: int = Field(6, ge=1, le=MAX_STEPS)
    checks: Checks = []


Mocks = Annotated[list[ToolMock], Field(max_length=MAX_MOCKS)]


class Scenario(Schema):
    """One conversation with one person. One that was read can be sent back as it is."""

    id: ScenarioId | None = None
    object: SkipJsonSchema[Literal["evaluation_scenario"]] = Field("evaluation_scenario", exclude=True)
    title: Name
    description: Description = ""
    variables: Variables = {}
    tool_variables: Variables = {}
    tool_mocks: dict[Ref, Mocks] = Field({}, max_length=MAX_MOCKED_TOOLS)
    steps: list[Step] = Field([], max_length=MAX_STEPS)
    simulation: Simulation | None = None

    @field_validator("steps")
    @classmethod
    def _distinct(cls, steps: list[Step]) -> list[Step]:
        ids_check(step.id for step in steps)
        return steps

    @model_validator(mode="after")
    def _has_a_conversation(self) -> Self:
        if not self.steps and not self.simulation:
            raise field_error(_("A scenario needs at least one step, or a simulation"), "steps")
        return self


def asked_alike(one: Json, other: Json, step_id: str | None = None) -> bool:
    """Whether two versions of a stored scenario put the agent in the same circumstances at this step."""
    alike = all(one[name] == other[name] for name in ("variables", "tool_variables", "tool_mocks"))
    return alike and (step_id != SIMULATION or _brief(one) == _brief(other))


def _brief(scenario: Json) -> Json:
    return (scenario["simulation"] or {}) | {"checks": None}
