import unicodedata
from typing import Literal

from django.utils.translation.trans_null import gettext_noop
from pydantic import Field, field_validator

from evaluations.checks.base import PASSED, Check, Observed, Verdict, failed, quoted

MAX_EXPECTED = 100_000
# Models and word processors write these where a keyboard gives the plain ones.
_TYPESET = {"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"', "\u2010": "-", "\u2011": "-"}


class TextCheck(Check):
    expected: str = Field(min_length=1, max_length=MAX_EXPECTED, title=gettext_noop("Text"))
    case_sensitive: bool = Field(False, title=gettext_noop("Match case"))

    @field_validator("expected")
    @classmethod
    def _without_a_last_line_break(cls, text: str) -> str:
        """A YAML block or a text box leaves one, and with it a forbidden text would never be found."""
        return text.rstrip("\r\n") or text

    def comparable(self, text: str) -> str:
        """Composed, and with plain spaces for no-break ones. NFKC would also make 10² equal to 102."""
        if not self.case_sensitive:
            text = unicodedata.normalize("NFD", text).casefold()
            for typeset, plain in _TYPESET.items():
                text = text.replace(typeset, plain)
        return unicodedata.normalize("NFC", text).replace("\u00a0", " ").replace("\u202f", " ")

    def occurs_in(self, text: str) -> bool:
        return self.comparable(self.expected) in self.comparable(text)


class ContainsText(TextCheck):
    """The answer contains `expected`."""

    label = gettext_noop("Contains text")
    kind: Literal["contains_text"]

    def grade(self, observed: Observed) -> Verdict:
        if self.occurs_in(observed.output_text):
            return PASSED
        return failed(f"The answer does not contain {quoted(self.expected)}")


class NotContainsText(TextCheck):
    """The answer does not contain `expected`."""

    label = gettext_noop("Does not contain text")
    kind: Literal["not_contains_text"]

    def grade(self, observed: Observed) -> Verdict:
        if self.occurs_in(observed.output_text):
            return failed(f"The answer contains {quoted(self.expected)}")
        return PASSED


class EqualsText(TextCheck):
    """The answer is `expected`, apart from white space around it."""

    label = gettext_noop("Equals text")
    kind: Literal["equals_text"]

    def grade(self, observed: Observed) -> Verdict:
        if self.comparable(observed.output_text).strip() == self.comparable(self.expected).strip():
            return PASSED
        return failed(f"The answer is not {quoted(self.expected)}")
