"""From what was typed to a scenario. Every refusal is named after the input that caused it."""

from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _

from evaluations.checks.fields import fields_of
from evaluations.editor.forms import CheckForm, MockForm, PairForm, ScenarioForm, SimulationForm
from evaluations.editor.values import untyped
from evaluations.suites.scenarios import Scenario
from tenants.errors import Invalid
from tenants.schemas import Json


def scenario_read(form: ScenarioForm) -> Json:
    reader = _Reader()
    try:
        scenario = Scenario.parse(reader.scenario(form)).document()
    except Invalid as refusal:
        for path, message in refusal.errors:
            reader.errors.setdefault(reader.inputs.get(path, path), message)
    if reader.errors:
        first, *more = reader.errors.items()
        raise Invalid(*first, *more)
    return scenario


@dataclass
class _Reader:
    errors: dict[str, str] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)  # For the paths that are not an input's name.

    def scenario(self, form: ScenarioForm) -> Json:
        steps = [
            {"id": step.id, "input": step.input, "checks": self.checks(step.checks, f"steps.{index}")}
            for index, step in enumerate(form.steps)
        ]
        return form.model_dump(include={"id", "title", "description"}) | {
            "variables": self.pairs(form.variables, "variables"),
            "tool_variables": self.pairs(form.tool_variables, "tool_variables"),
            "tool_mocks": self.mocks(form.mocks),
            "steps": steps,
            "simulation": form.simulation and self.simulation(form.simulation),
        }

    def value(self, widget: str, text: str, name: str) -> Any:
        try:
            return untyped(widget, text)
        except ValueError as error:
            self.errors[name] = str(error)
            return text

    def pairs(self, pairs: list[PairForm], at: str) -> Json:
        values: Json = {}
        for index, pair in enumerate(pairs):
            name = pair.name.strip()
            if name in values:
                self.errors[f"{at}.{index}.name"] = _("This name is used twice")
            elif name:
                values[name] = self.value(pair.type, pair.value, f"{at}.{index}.value")
            elif pair.value:
                self.errors[f"{at}.{index}.name"] = _("Give this value a name")
        return values

    def checks(self, checks: list[CheckForm], at: str) -> list[Json]:
        return [self.check(check, f"{at}.checks.{index}") for index, check in enumerate(checks)]

    def check(self, form: CheckForm, at: str) -> Json:
        check: Json = {"kind": form.kind, "required": form.required}
        for name, widget, *_rest in fields_of(form.kind):
            if widget == "pairs":
                check[name] = self.pairs(form.arguments, f"{at}.{name}") or None
            else:
                check[name] = self.value(widget, form.text(name), f"{at}.{name}")
        return check

    def mocks(self, forms: list[MockForm]) -> Json:
        mocks: Json = {}
        for index, form in enumerate(forms):
            if not (tool := form.tool.strip()):
                self.errors[f"mocks.{index}.tool"] = _("Name the tool")
                continue
            entries = mocks.setdefault(tool, [])
            if form.type != "nothing":
                answer, name = "error" if form.type == "error" else "result", f"mocks.{index}.value"
                self.inputs[f"tool_mocks.{tool}.{len(entries)}.{answer}"] = name
                arguments = self.pairs(form.arguments, f"mocks.{index}.arguments") or None
                entries.append({"arguments": arguments, answer: self.answer(form, f"mocks.{index}")})
        return mocks

    def answer(self, form: MockForm, at: str) -> Any:
        if form.type == "fields":
            return self.pairs(form.fields, f"{at}.fields")
        if form.type == "json" and not form.value.strip():
            self.errors[f"{at}.value"] = _("Write something here")
        return self.value(form.type, form.value, f"{at}.value")

    def simulation(self, form: SimulationForm) -> Json:
        turns = self.value("number", form.max_turns, "simulation.max_turns")
        checks = self.checks(form.checks, "simulation")
        return {"persona": form.persona, "goal": form.goal, "max_turns": turns, "checks": checks}
