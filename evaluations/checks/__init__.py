"""Every kind of check. A new kind is one class, named in `_Kinds`."""

from typing import Annotated, get_args

from pydantic import Field

from evaluations.checks.base import Check, Observed, Verdict
from evaluations.checks.judged import AnswersQuestion, JudgedCheck, LlmJudge, PoliteTone, SameLanguage
from evaluations.checks.limits import MaxCost, MaxLatency
from evaluations.checks.patterns import MatchesPattern, RequiresPattern
from evaluations.checks.text import ContainsText, EqualsText, NotContainsText
from evaluations.checks.tools import MustNotUseTool, MustUseTool, ToolFound, ToolOrder
from evaluations.checks.valid_json import ValidJson
from tenants.schemas import Json

__all__ = ["KINDS", "AnyCheck", "Check", "JudgedCheck", "Observed", "Verdict", "is_judged"]

_Kinds = (
    ContainsText
    | NotContainsText
    | EqualsText
    | MatchesPattern
    | RequiresPattern
    | ValidJson
    | MustUseTool
    | MustNotUseTool
    | ToolOrder
    | ToolFound
    | MaxLatency
    | MaxCost
    | LlmJudge
    | PoliteTone
    | AnswersQuestion
    | SameLanguage
)
AnyCheck = Annotated[_Kinds, Field(discriminator="kind")]
KINDS: dict[str, type[Check]] = {
    get_args(kind.model_fields["kind"].annotation)[0]: kind for kind in get_args(_Kinds)
}


def is_judged(check: Json) -> bool:
    """For a stored check, or its result."""
    return issubclass(KINDS[check["kind"]], JudgedCheck)
