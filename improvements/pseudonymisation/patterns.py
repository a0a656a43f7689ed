"""Personal data that has a shape. Each pattern is bounded or starts at a word's edge, so time is linear."""

import re
from collections.abc import Iterator

from improvements.pseudonymisation import addresses, dates, labelled, numbers
from improvements.pseudonymisation.lexicon import frequency
from improvements.pseudonymisation.rules import apply, rule
from improvements.pseudonymisation.spans import PLACEHOLDER, Kind, Span

_TLD = "com|org|net|nl|be|de|fr|uk|eu|io|co|edu|gov|info|biz|app|dev|ai|nu|ca|au|shop"
_AT = r"(?:\ ?[\[({<]\ ?(?:at|@|apenstaart(?:je)?)\ ?[\])}>]\ ?|\ apenstaart(?:je)?\ |\ @\ ?|@\ |%40)"
_DOT = r"(?:\ ?[\[({]\ ?(?:dot|punt|\.)\ ?[\])}]\ ?|\ (?:dot|punt|\.)\ )"
_PART = r"[\w+-]{1,64}+"
_MAILBOX = rf"{_PART}(?:(?:\.|{_DOT}|\ underscore\ ){_PART}){{0,4}}"
_HOSTS = "gmail|hotmail|outlook|yahoo|icloud|live|protonmail|ziggo|kpnmail"
_SECRET = r"pass(?:word|code|phrase)|wachtwoord|pwd|api[ _-]?key|secret|token"
_IS = r"""["'*]{0,3}(?:\ (?:is|was|to|naar|luidt)\b:?|\ ?[:=])[ *]{0,4}["'`]?"""


RULES = (
    rule(
        Kind.SECRET, "-----begin", r"-----BEGIN[A-Z ]{1,40}-----[\w\s+/=:,]*+(?:-----END[A-Z ]{1,40}-----)?"
    ),
    rule(
        Kind.LINK, r"://|www\.|data:", r"""(?i)\b(?:[a-z]{2,12}://|www\.|data:\w{1,20}/)[^\s<>"`]*[\w/=#]"""
    ),
    rule(
        Kind.EMAIL,
        "@",
        r"(?<![\w.+%-])[\w+%-][\w.+%'-]{0,200}@(?=[\w.-]{3})[\w-]{1,63}(?:\.[\w-]{1,63}){0,6}",
    ),
    rule(
        Kind.EMAIL,
        rf"[\[({{<] ?(?:at|@|dot)|apenstaart| @|@ |%40| dot | punt | at (?:{_HOSTS})",
        rf"""(?i)(?<![\w+-]){_MAILBOX}(?:
            {_AT}{_PART}(?:(?:\.|{_DOT})[a-z]{{2,30}}){{1,3}}
          | (?:\ at\ |@){_PART}(?:{_DOT}[a-z]{{2,30}}){{1,3}}
          | \ at\ (?:{_HOSTS})\.[a-z.]{{1,5}}[a-z])""",
    ),
    rule(
        Kind.LINK,
        rf"\.(?:{_TLD}|ly|me)\b",
        rf"""(?<![\w.@-])(?:[\w-]{{1,63}}\.){{1,5}}(?:{_TLD}|(?:ly|me)(?=/))\b(?:/[^\s<>"`]*[\w/=#])?""",
    ),
    rule(Kind.ID, "@", r"(?<![\w@])@[^\W\d]\w{2,30}(?:\.\w{1,30})?"),
    rule(Kind.ID, r"/home/|users[/\\]", r"(?:/home/|[/\\]Users[/\\]{1,2})(?P<it>[\w.-]{1,40})"),
    rule(Kind.SECRET, "eyj", r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]++\.[\w-]*"),
    rule(Kind.SECRET, "bearer |basic ", r"\b(?:[Bb]earer|:\ Basic)\ (?P<it>(?![a-z]+\b)[\w.~+/=-]{12,})"),
    rule(Kind.SECRET, r"k[-_]|gh._|xox|akia", r"\b(?:[spr]k[-_]|gh[pousr]_|xox\w-|AKIA)[\w-]{12,}"),
    rule(
        Kind.SECRET,
        _SECRET,
        rf"""(?i)(?:{_SECRET})(?:{_IS}|\ (?=[^\s]{{0,30}}\d))(?P<it>[^\s"'`]{{3,200}}[^\s"'`.,;)])""",
    ),
    rule(
        Kind.SECRET,
        "pin|cv[vc]|code|otp",
        r"""(?i)\b(?:pin(?:\ ?code)?|cv[vc]|otp
            |(?:security|verification|verificatie|beveiligings|sms|2fa)[ -]?code)
            \b[^\d\n.?]{0,12}(?P<it>\d{3,8}(?:[ -]\d{3,4})?)\b""",
    ),
    rule(Kind.IP, r"\d\.\d+\.\d", r"(?<![\w.])(?<!ersion\ )(?<!ersie\ )(?:\d{1,3}\.){3}\d{1,3}(?!\w|\.\d)"),
    rule(
        Kind.IP,
        r"::|:\w\w?\w?\w?:\w+:",
        r"""(?i)(?<![\w:])(?:(?:[\da-f]{1,4}:){5,7}[\da-f]{1,4}
            |(?:[\da-f]{1,4}:){1,6}(?::[\da-f]{1,4}){1,6})(?!\w)""",
    ),
)
NUMBERED_RULES = (
    rule(
        Kind.IBAN,
        r"[a-z][a-z] ?\d\d",
        r"""\b(?:[A-Za-z]{2}\d\d(?=[A-Za-z]{0,4}\d{5})[A-Za-z\d]{11,30}
            |(?:[A-Z]{2}|nl|be|de|gb|fr|Nl)\ ?\d\d[ .-]?(?:[A-Za-z]{4}|\d{4})
                (?:[ .-]?\d){8,26}(?:[A-Z\d]{1,4}\b)?
            |[A-Z]{2}\d\d(?:\ [A-Z\d]{4}){3,7}(?:\ [A-Z\d]{1,3})?)\b""",
    ),
    rule(Kind.ID, r"-\w{4}-\w{4}-", r"(?i)\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b"),
    rule(Kind.NATIONAL_ID, r"\d\d ?[a-d]\b", r"\b[A-Z]{2}\ ?\d\d\ ?\d\d\ ?\d\d\ ?[A-D]\b"),
    rule(
        Kind.CARD,
        r"end|eindig|last|laatste|[*x•]{2}",
        r"""(?i)(?:\b(?:end(?:ing|s)|eindig(?:t|end))(?:\ (?:in|with|op))?
            |(?:last|laatste)\ (?:four|4|vier)[^\d\n.]{0,24}|[*x•]{4})
            [ *:-]{0,4}(?P<it>\d{4})\b(?![-.,]\d)""",
    ),
)


def _is_prose(span: Span, text: str) -> bool:
    """As in "the password is incorrect", where the word after the cue is no secret."""
    value = text[span.start : span.end]
    if span.kind is not Kind.SECRET or text[span.start - 1] in "=\"'`":
        return False
    return value.replace("-", "").replace("'", "").isalpha() and all(
        frequency(part) >= 3 for part in value.lower().split("-")
    )


def find(text: str) -> Iterator[Span]:
    """The strongest evidence first."""
    yield from (Span(*match.span(), None) for match in PLACEHOLDER.finditer(text))
    yield from labelled.find_quoted(text)
    yield from (span for span in apply(RULES, text) if not _is_prose(span, text))
    if re.search(r"\d", text):
        yield from apply(NUMBERED_RULES, text)
        yield from addresses.find(text)
        yield from dates.find(text)
        yield from numbers.find(text)
    yield from numbers.worded(text)
    yield from labelled.find_unquoted(text)
