"""A promptfoo config as a suite: a scenario for each prompt and test, or for each conversation."""

from dataclasses import dataclass
from typing import Any

from evaluations.checks import is_judged
from evaluations.files.promptfoo.assertions import Converter
from evaluations.files.promptfoo.cases import tests_of, variants
from evaluations.files.promptfoo.prompts import implied_prompt, prompts_of
from evaluations.files.promptfoo.providers import definitions
from evaluations.files.promptfoo.references import Unsupported, report
from evaluations.files.promptfoo.templates import PLACEHOLDER, Later, Prompt, render, text_of
from evaluations.files.sources import Reading
from evaluations.files.trees import Mapping, as_written, mapping_of, place_of, sequence_of
from evaluations.suites.scenarios import MAX_STEPS, Scenario
from tenants.errors import Invalid
from tenants.schemas import Json

_ROOT = (
    "description",
    "prompts",
    "providers",
    "targets",
    "tests",
    "defaultTest",
    "scenarios",
    "assertionTemplates",
)
_HARMLESS = (
    *("outputPath", "sharing", "tags", "env", "evaluateOptions", "commandLineOptions", "derivedMetrics"),
    *("metric", "metadata", "writeLatestResults", "tracing", "$schema"),
    *("storeOutputAs", "runSerially", "disableCache"),
)
_TEST = ("description", "vars", "assert", "options", "metadata", "defaults")
_TRANSFORMS = ("transform", "postprocess")
_SIMULATED_USER = "promptfoo:simulated-user"


def suite_convert(root: Mapping, reading: Reading, limit: int) -> Mapping:
    _report_keys(root, _ROOT, "The setting", reading)
    tests = tests_of(root, reading)
    prompts = prompts_of(root, reading) if root.get("prompts") else implied_prompt(tests, root.place, reading)
    conversion = _Conversion(root, reading, {_stored_name(test) for test in tests})
    scenarios = conversion.scenarios(prompts, tests, limit)
    suite = mapping_of(root.place, scenarios=sequence_of(root.place, scenarios))
    suite.absorb(mapping_of(root.place, **definitions(root, conversion.instructions, reading)))
    if name := " ".join(str(root.get("description") or "").split())[:200]:
        suite.put("name", name)
    if suite["models"] and any(map(_needs_judge, scenarios)):
        suite.put("judge_model", suite["models"][0]["name"])
    return suite


def _report_keys(node: Mapping, carried: tuple[str, ...], what: str, reading: Reading) -> None:
    for key in (key for key in node if key not in carried):
        note = reading.inform if key in _HARMLESS else reading.warn
        note(place_of(node, key), f"{what} {key} was left out.")


def _stored_name(test: Mapping) -> str:
    return str(test["options"].get("storeOutputAs", ""))


def _needs_judge(scenario: Json) -> bool:
    checks = (check for step in scenario["steps"] for check in step.get("checks", []))
    return "simulation" in scenario or any(map(is_judged, checks))


@dataclass
class _Conversion:
    root: Mapping
    reading: Reading
    stored_names: set[str]
    instructions: str = ""

    def scenarios(self, prompts: list[Prompt], tests: list[Mapping], limit: int) -> list[Mapping]:
        found: list[Mapping] = []
        full = f"a suite holds {limit} scenarios, unless the operator raises CORE_MAX_SCENARIOS"
        for number, prompt in enumerate(prompts, 1):
            more = self._for_prompt(prompt, tests)
            if found and len(found) + len(more) > limit:
                report(self.reading, prompt.place, "This prompt", full)
                continue
            for scenario in more if number > 1 else ():
                scenario["title"] += f" (prompt {number})"
            found += more
        for scenario in found[limit:]:
            report(self.reading, scenario.place, "This test", full)
        return found[:limit]

    def _for_prompt(self, prompt: Prompt, tests: list[Mapping]) -> list[Mapping]:
        found: list[Mapping] = []
        for test in tests:
            self._report_test(test)
            try:
                found += [
                    self._scenario(prompt, test, *variant) for variant in variants(test["vars"], self.reading)
                ]
            except Unsupported as reason:
                report(self.reading, test.place, f"This test, with the prompt at {prompt.place},", reason)
        joined = _conversations(found) if prompt.is_conversation else found
        return [scenario for scenario in joined if self._is_valid(scenario)]

    def _report_test(self, test: Mapping) -> None:
        self.reading.spend(5, 0)
        _report_keys(test, (*_TEST, "provider") if _simulator(test) else _TEST, "The test's", self.reading)
        _report_keys(test["options"], ("prefix", "suffix"), "The option", self.reading)
        for key in (key for key in test["metadata"] if key != "conversationId"):
            self.reading.inform(place_of(test["metadata"], key), f"The metadata {key} was left out.")

    def _scenario(self, prompt: Prompt, test: Mapping, values: Mapping, varied: list[str]) -> Mapping:
        self._mark_stored(values)
        checks = self._checks(test, values)
        scenario = mapping_of(test.place, title=_title(test, values, varied), steps=[])
        if simulator := _simulator(test):
            scenario["simulation"] = self._simulation(simulator, values, checks)
            self._instruct(prompt, prompt.system or "\n\n".join(prompt.messages), values)
        else:
            scenario["steps"] = self._steps(prompt, test["options"], values, checks)
            self._instruct(prompt, prompt.system, values)
        if not self.root.get("prompts"):
            scenario["variables"] = _left_over(values, prompt)
        if prompt.is_conversation:
            scenario["conversation"] = str(test["metadata"].get("conversationId", "Conversation"))
        return scenario

    def _mark_stored(self, values: Mapping) -> None:
        self.reading.spend(len(self.stored_names), 0)
        for name, value in values.items():
            used = (
                {found.strip() for found in PLACEHOLDER.findall(value)} if isinstance(value, str) else set()
            )
            if used.intersection(self.stored_names):
                values[name] = Later
            elif used.intersection(values):
                self.reading.warn(place_of(values, name), f"The placeholders inside {name} stay as written.")
        values.update({name: Later for name in self.stored_names if name and name not in values})

    def _checks(self, test: Mapping, values: Mapping) -> list[Json]:
        if not any(key in test["options"] for key in _TRANSFORMS):
            return Converter(self.root, values, self.reading).checks(test["assert"], test.place)
        for index in range(len(test["assert"])):
            reason = "it is about the result of the test's transform, and scripts are never run"
            report(self.reading, place_of(test["assert"], index), "This assertion", reason)
        return []

    def _steps(self, prompt: Prompt, options: Mapping, values: Mapping, checks: list[Json]) -> list[Json]:
        steps: list[Json] = [
            {"input": render(text, values, values.place, self.reading)} for text in prompt.messages
        ]
        if not steps:
            raise Unsupported("the prompt has no message of the user")
        wrapped = f"{options.get('prefix', '')}{steps[-1]['input']}{options.get('suffix', '')}"
        return [*steps[:-1], {"input": wrapped, "checks": checks}]

    def _simulation(self, config: Json, values: Mapping, checks: list[Json]) -> Json:
        persona = render(
            str(config.get("instructions", "{{instructions}}")), values, values.place, self.reading
        )
        turns = config["maxTurns"]
        if isinstance(turns, int) and turns > MAX_STEPS:
            self.reading.warn(values.place, f"maxTurns was lowered to {MAX_STEPS}.")
            turns = MAX_STEPS
        return {
            "persona": persona,
            "goal": "Get what the persona describes.",
            "max_turns": turns,
            "checks": checks,
        }

    def _instruct(self, prompt: Prompt, template: str, values: Mapping) -> None:
        if not (text := render(template, values, values.place, self.reading)):
            return
        self.instructions = self.instructions or text
        if text == self.instructions:
            self.reading.inform(
                prompt.place, "The system prompt belongs to the agent, and is in no scenario."
            )
        else:
            self.reading.warn(prompt.place, "Only the first system prompt was kept: an agent has one.")

    def _is_valid(self, scenario: Mapping) -> bool:
        try:
            Scenario.parse(scenario)
        except Invalid as refusal:
            report(self.reading, scenario.place, "This test", refusal.detail)
            return False
        return True


def _simulator(test: Mapping) -> Json | None:
    provider: Any = test.get("provider")
    if (provider.get("id") if isinstance(provider, dict) else provider) != _SIMULATED_USER:
        return None
    config = provider.get("config") if isinstance(provider, dict) else None
    return {"maxTurns": 10, **(config if isinstance(config, dict) else {})}


def _title(test: Mapping, values: Mapping, varied: list[str]) -> str:
    names = [name for name in values if name not in test["defaults"]] or values
    texts = [as_written(values, name) for name in names if isinstance(values[name], str | int | float)]
    own = [str(test["description"]), *varied] if test.get("description") else texts
    return " · ".join(" ".join(text_of(text)[:200].split())[:80] for text in own if text)[:180] or "Test"


def _left_over(values: Mapping, prompt: Prompt) -> Json:
    return {
        name: value
        for name, value in values.items()
        if f"{{{{{name}}}}}" not in prompt.messages and value is not Later
    }


def _conversations(scenarios: list[Mapping]) -> list[Mapping]:
    joined: dict[str, Mapping] = {}
    for scenario in scenarios:
        name = scenario.pop("conversation")
        if joined.setdefault(name, scenario) is not scenario:
            joined[name]["steps"] += scenario["steps"]
        scenario["title"] = name[:180]
    return list(joined.values())
