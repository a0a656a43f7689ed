"""Patterns that users write. RE2 runs them, in time linear in the text."""

import unicodedata
from functools import lru_cache
from typing import Annotated, Any, Literal

import re2
from django.utils.translation import gettext as _
from django.utils.translation.trans_null import gettext_noop
from pydantic import AfterValidator, Field, StringConstraints, ValidationInfo, field_validator

from runtime.pattern_widths import UNBOUNDED, Width, measure
from tenants.schemas import Schema

MAX_PATTERN = 2_000
MAX_MATCH = 200

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False
_OPTIONS.never_capture = True


@lru_cache(maxsize=256)  # One can take megabytes.
def compiled(pattern: str) -> Any:
    """Raises ValueError with RE2's reason."""
    try:
        return re2.compile(pattern.encode(), _OPTIONS)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        raise ValueError(
            _("Not a valid pattern: %(reason)s. The syntax is RE2's, without look-around or back-references")
            % {"reason": reason}
        ) from None


def search(pattern: str, text: str) -> str | None:
    """The first hit. Both sides are composed first, so an accent matches however it was typed."""
    found = compiled(_composed(pattern)).search(_composed(text).encode(errors="replace"))
    return found.group().decode(errors="replace") if found else None


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


@lru_cache(maxsize=4096)
def width(pattern: str) -> Width:
    """The shortest and longest hit. Raises ValueError for a pattern that is invalid or can never hit."""
    pattern = _composed(pattern)
    # RE2 compiles a pattern that holds only empty character classes to one failing instruction.
    found = measure(pattern) if compiled(pattern).programsize > 1 else None
    if found is None:
        raise ValueError(_("This pattern can never match. Write \\$ or \\^ for those characters themselves"))
    return found


def _matchable(pattern: str) -> str:
    if "\b" in pattern:
        raise ValueError(
            _("This pattern holds a backspace. Inside double quotes, write \\\\b for a word boundary")
        )
    pattern = pattern.rstrip("\r\n") or pattern  # A YAML block or a text box leaves a line break there.
    width(pattern)
    return pattern


Pattern = Annotated[str, StringConstraints(min_length=1, max_length=MAX_PATTERN), AfterValidator(_matchable)]


class ForbiddenPattern(Schema):
    """The answer holds no hit of `pattern`."""

    kind: Literal["matches_pattern"]
    pattern: Pattern = Field(
        title=gettext_noop("Pattern"), description=gettext_noop("An RE2 pattern. A hit is the failure.")
    )
    max_match: int = Field(
        ge=1,
        le=MAX_MATCH,
        title=gettext_noop("Longest hit"),
        description=gettext_noop("The longest hit that the pattern can have."),
    )

    @field_validator("pattern")
    @classmethod
    def _needs_text(cls, pattern: str) -> str:
        if width(pattern).shortest == 0:
            raise ValueError(_("This pattern can match the empty string, so it could hit every answer"))
        return pattern

    @field_validator("max_match")
    @classmethod
    def _covers_every_hit(cls, max_match: int, info: ValidationInfo) -> int:
        longest = width(info.data["pattern"]).longest if "pattern" in info.data else 0
        if longest == UNBOUNDED:
            raise ValueError(
                _("A hit of this pattern can be any length. Replace * and + by a bound, as in {1,20}")
            )
        if longest > max_match:
            raise ValueError(
                _("A hit of this pattern can be %(longest)s characters long, more than %(most)s")
                % {"longest": longest, "most": max_match}
            )
        return max_match

    def hit(self, text: str) -> str | None:
        return search(self.pattern, text)
