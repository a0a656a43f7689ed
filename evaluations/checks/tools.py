import json
from typing import Annotated, Any, Literal

from django.utils.translation.trans_null import gettext_noop
from pydantic import AfterValidator, Field

from evaluations.checks.base import PASSED, Check, Observed, Verdict, errored, failed, quoted
from runtime.tools.matching import is_subset
from tenants.schemas import Json, Name

MAX_ORDER = 64


def _one_tool(name: str) -> str:
    """No call would ever match a list of names, so a check that forbids them would always pass."""
    if not set(name).isdisjoint(",;|\n"):
        raise ValueError("Name one tool here, without a comma, semicolon, bar or line break")
    return name


ToolName = Annotated[Name, AfterValidator(_one_tool)]


class CallsCheck(Check):
    """Graded on the calls that the turn really made, failed ones included, and never on its text."""

    def grade(self, observed: Observed) -> Verdict:
        if observed.tool_calls is None:
            return errored("This agent does not report its tool calls. Set tool_calls_path on its endpoint")
        return self.grade_calls(observed.tool_calls)

    def grade_calls(self, calls: list[Json]) -> Verdict:
        raise NotImplementedError


class OneToolCheck(CallsCheck):
    expected: ToolName = Field(title=gettext_noop("Tool"))
    arguments: Json | None = Field(
        None,
        title=gettext_noop("Arguments"),
        description=gettext_noop("Only a call that has at least these arguments counts."),
    )

    def matches(self, call: Json) -> bool:
        return call["name"] == self.expected and (
            not self.arguments or is_subset(*map(self.comparable, (self.arguments, call["arguments"])))
        )

    def comparable(self, value: Any) -> Any:
        return value


class MustUseTool(OneToolCheck):
    """The turn called the tool `expected`."""

    label = gettext_noop("Must use tool")
    kind: Literal["must_use_tool"]

    def grade_calls(self, calls: list[Json]) -> Verdict:
        if any(map(self.matches, calls)):
            return PASSED
        if near := [call["arguments"] for call in calls if call["name"] == self.expected]:
            given = quoted(json.dumps(near[-1], ensure_ascii=False), 300)
            return failed(f"{self.expected} was called with other arguments: {given}")
        return failed(f"{self.expected} was not called. {_called(calls)}")


class MustNotUseTool(OneToolCheck):
    """The turn did not call the tool `expected`."""

    label = gettext_noop("Must not use tool")
    kind: Literal["must_not_use_tool"]

    def comparable(self, value: Any) -> Any:
        """Order 7 is forbidden as "7" too, or a pair of quotes would let every call pass."""
        if isinstance(value, dict):
            return {name: self.comparable(item) for name, item in value.items()}
        if isinstance(value, list):
            return list(map(self.comparable, value))
        return str(value).removesuffix(".0") if type(value) in (int, float) else value

    def grade_calls(self, calls: list[Json]) -> Verdict:
        return failed(f"{self.expected} was called") if any(map(self.matches, calls)) else PASSED


class ToolOrder(CallsCheck):
    """The turn called the tools `expected` in that order. Other calls may come between."""

    label = gettext_noop("Tools in order")
    kind: Literal["tool_order"]
    expected: list[ToolName] = Field(min_length=1, max_length=MAX_ORDER, title=gettext_noop("Tools"))

    def grade_calls(self, calls: list[Json]) -> Verdict:
        remaining = (call["name"] for call in calls)
        for index, name in enumerate(self.expected):
            if name not in remaining:
                after = f" after {self.expected[index - 1]}" if index else ""
                return failed(f"{name} was not called{after}. {_called(calls)}")
        return PASSED


class ToolFound(Check):
    """A tool search of this turn returned the tool `expected`."""

    label = gettext_noop("Tool found by search")
    kind: Literal["tool_found"]
    expected: ToolName = Field(title=gettext_noop("Tool"))

    def grade(self, observed: Observed) -> Verdict:
        if observed.tools_found is None:
            return failed("The turn made no tool search")
        if self.expected not in observed.tools_found:
            return failed(f"No tool search of the turn returned {self.expected}")
        return PASSED


def _called(calls: list[Json]) -> str:
    return (
        f"The turn called {', '.join(call['name'] for call in calls)}" if calls else "The turn called no tool"
    )
