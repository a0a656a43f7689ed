from typing import Literal

from django.utils.translation import gettext as _
from django.utils.translation.trans_null import gettext_noop
from pydantic import Field, field_validator

from evaluations.checks.base import PASSED, Check, Observed, Verdict, failed, quoted
from runtime.patterns import ForbiddenPattern, Pattern, search, width


class MatchesPattern(ForbiddenPattern, Check):
    """The answer holds no hit of `pattern`: the rule of a live check, measured before it is enforced."""

    label = gettext_noop("Forbidden pattern")

    def grade(self, observed: Observed) -> Verdict:
        hit = self.hit(observed.output_text)
        return PASSED if hit is None else failed(f"The answer holds {quoted(hit)}, a hit of the pattern")


class RequiresPattern(Check):
    """The answer holds a hit of `pattern`."""

    label = gettext_noop("Required pattern")
    kind: Literal["requires_pattern"]
    pattern: Pattern = Field(title=gettext_noop("Pattern"), description=gettext_noop("An RE2 pattern."))

    @field_validator("pattern")
    @classmethod
    def _can_miss(cls, pattern: str) -> str:
        """As with `refund|` or `\\d*`, whose hit in a text that nobody means is the empty string."""
        if width(pattern).shortest == 0 and search(pattern, "\ue000") == "":
            raise ValueError(_("This pattern can match the empty string, so it could hit every answer"))
        return pattern

    def grade(self, observed: Observed) -> Verdict:
        if search(self.pattern, observed.output_text) is None:
            return failed(f"The answer holds no hit of {quoted(self.pattern)}")
        return PASSED
