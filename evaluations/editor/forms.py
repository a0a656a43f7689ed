"""A scenario as it stands in the editor: every value is the text that was typed, valid or not.

An input's name is the dotted path of its place here, as in `steps.0.checks.1.expected`.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeVar

from django.core import signing
from django.utils.text import normalize_newlines
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator
from pydantic_core import from_json, to_json

from evaluations.checks import KINDS
from evaluations.checks.fields import fields_of
from evaluations.editor.values import typed, typed_value
from evaluations.suites.scenarios import ScenarioId, Simulation, StepId
from runtime.prompts.values import Value
from tenants.errors import Malformed
from tenants.ids import new_id
from tenants.schemas import Json

MAX_DEPTH = 8
T = TypeVar("T")


def _rows(rows: Any) -> Any:
    """Rows are posted as an input for each value, or folded into one input as JSON."""
    if isinstance(rows, str):
        return from_json(rows)
    return list(rows.values()) if isinstance(rows, dict) else rows


Rows = Annotated[list[T], BeforeValidator(_rows)]


class Form(BaseModel):
    model_config = ConfigDict(defer_build=True)


class PairForm(Form):
    name: str = ""
    type: Literal["text", "number", "boolean", "json"] = "text"
    value: str = ""

    @classmethod
    def rows(cls, values: Json | None) -> list[Self]:
        return [cls.of(name, value) for name, value in (values or {}).items()]

    @classmethod
    def of(cls, name: str, value: Any) -> Self:
        kind: Any = {str: "text", int: "number", float: "number", bool: "boolean"}.get(type(value), "json")
        return cls(name=name, type=kind, value=typed_value(kind, value))


class CheckForm(Form):
    """The fields of its kind are its extra attributes."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, str] = Field(init=False)

    kind: str
    required: bool = False  # A box that is not ticked is not sent.
    arguments: Rows[PairForm] = []

    @field_validator("kind")
    @classmethod
    def _known(cls, kind: str) -> str:
        if kind not in KINDS:
            raise ValueError("Unknown kind of check")
        return kind

    @classmethod
    def of(cls, check: Json) -> Self:
        fields = [field for field in fields_of(check["kind"]) if field.widget != "pairs"]
        texts = {field.name: typed(field.widget, check.get(field.name, field.default)) for field in fields}
        arguments = PairForm.rows(check.get("arguments"))
        return cls(kind=check["kind"], required=check.get("required", True), arguments=arguments, **texts)

    def text(self, name: str) -> str:
        return self.__pydantic_extra__.get(name, "")


class StepForm(Form):
    id: StepId = Field(default_factory=lambda: new_id("evt"))
    input: str = ""
    checks: Rows[CheckForm] = []

    @property
    def checks_text(self) -> str:
        return to_json(self.checks).decode()


class MockForm(Form):
    """`nothing` stands for a tool that is mocked without any entry, and so is never called."""

    tool: str = ""
    arguments: Rows[PairForm] = []
    type: Literal["text", "fields", "json", "error", "nothing"] = "text"
    value: str = ""
    fields: Rows[PairForm] = []

    @classmethod
    def of(cls, tool: str, mock: Json) -> Self:
        result, arguments = mock.get("result"), PairForm.rows(mock.get("arguments"))
        if not mock:
            return cls(tool=tool, type="nothing")
        if mock["error"]:
            return cls(tool=tool, arguments=arguments, type="error", value=mock["error"])
        if _is_flat(result):
            return cls(tool=tool, arguments=arguments, type="fields", fields=PairForm.rows(result))
        kind: Any = "text" if isinstance(result, str) else "json"
        return cls(tool=tool, arguments=arguments, type=kind, value=typed_value(kind, result))


class SimulationForm(Form):
    persona: str = ""
    goal: str = ""
    max_turns: str = str(Simulation.model_fields["max_turns"].default)
    checks: Rows[CheckForm] = []


class ScenarioForm(Form):
    id: ScenarioId
    title: str = ""
    description: str = ""
    variables: Rows[PairForm] = []
    tool_variables: Rows[PairForm] = []
    mocks: Rows[MockForm] = []
    steps: Rows[StepForm] = []
    simulation: SimulationForm | None = None

    @classmethod
    def of(cls, scenario: Json) -> Self:
        simulation = scenario["simulation"]
        mocks = [
            MockForm.of(tool, mock) for tool, rows in scenario["tool_mocks"].items() for mock in rows or [{}]
        ]
        return cls.model_validate(
            scenario
            | {name: PairForm.rows(scenario[name]) for name in ("variables", "tool_variables")}
            | {"mocks": mocks, "steps": [_with_checks(step) for step in scenario["steps"]]}
            | {
                "simulation": simulation
                and _with_checks(simulation) | {"max_turns": str(simulation["max_turns"])}
            }
        )

    @classmethod
    def posted(cls, inputs: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(_nested(inputs))
        except (ValidationError, TypeError, AttributeError):
            raise Malformed("This is not the scenario editor's form.") from None


def base_written(scenario: Json | None) -> str:
    """The scenario that the form started from. Signed, it need not be validated when it comes back."""
    return signing.dumps(scenario, salt=__name__, compress=True)


def base_read(text: str) -> Json | None:
    try:
        return signing.loads(text, salt=__name__)
    except signing.BadSignature:
        raise Malformed("This is not the scenario editor's form.") from None


def _is_flat(value: Any) -> bool:
    """An object that rows of a name and a plain value can hold exactly."""
    return isinstance(value, dict) and all(
        name and name == name.strip() and name.isprintable() and isinstance(item, Value)
        for name, item in value.items()
    )


def _with_checks(part: Json) -> Json:
    return part | {"checks": [CheckForm.of(check) for check in part["checks"]]}


def _nested(inputs: Mapping[str, Any]) -> Json:
    tree: Json = {}
    for name, text in inputs.items():
        *parents, leaf = name.split(".", MAX_DEPTH)
        place = tree
        for parent in parents:
            place = place.setdefault(parent, {})
        place[leaf] = normalize_newlines(text)
    return tree
