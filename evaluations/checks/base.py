from dataclasses import dataclass
from decimal import Decimal
from typing import ClassVar, Literal

from pydantic import Field

from runtime.llm.types import Message
from tenants.schemas import Json, Schema

Outcome = Literal["passed", "failed", "errored"]


@dataclass(frozen=True, slots=True)
class Observed:
    """What a turn did.

    `tool_calls` is None when an external agent does not report them, and `tools_found` when the turn
    made no search. `conversation` holds the earlier turns and this one, with tool calls and results.
    """

    input: str
    output_text: str
    tool_calls: list[Json] | None
    tools_found: list[str] | None
    latency_ms: int | None
    cost_eur: Decimal | None
    conversation: list[Message]


@dataclass(frozen=True, slots=True)
class Verdict:
    outcome: Outcome
    score: float | None
    reason: str | None


PASSED = Verdict("passed", 1.0, None)


def failed(reason: str) -> Verdict:
    return Verdict("failed", 0.0, reason)


def errored(reason: str) -> Verdict:
    return Verdict("errored", None, reason)


def quoted(text: str, limit: int = 120) -> str:
    return f"“{text}”" if len(text) <= limit else f"“{text[:limit]}…”"


class Check(Schema):
    """A rule for one answer. The class alone feeds validation, the editor's fields and OpenAPI.

    Labels are marked with the `gettext_noop` that needs no settings, since the command line reads checks too.
    """

    label: ClassVar[str]

    kind: str
    required: bool = Field(True, description="A miss fails the step. Otherwise it is a warning.")

    def grade(self, observed: Observed) -> Verdict:
        """Every kind has this but the judged ones, which need a model call in between."""
        raise NotImplementedError
