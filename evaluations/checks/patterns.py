from typing import Literal

from django.utils.translation.trans_null import gettext_noop
from pydantic import Field

from evaluations.checks.base import PASSED, Check, Observed, Verdict, failed, quoted
from runtime.patterns import ForbiddenPattern, Pattern, search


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

    def grade(self, observed: Observed) -> Verdict:
        if search(self.pattern, observed.output_text) is None:
            return failed(f"The answer holds no hit of {quoted(self.pattern)}")
        return PASSED
