"""Streets with a house number, and postcodes. A town or a country alone identifies nobody."""

import re
from collections.abc import Iterator

from improvements.pseudonymisation.rules import apply, rule
from improvements.pseudonymisation.spans import Kind, Span

_NAME = r"[^\W\d_a-z][\w'’.-]{0,30}+"
_HOUSE = r"\d{1,5}(?:[a-zA-Z]|\ ?-\ ?\d{1,3}|-[a-zA-Z]{1,3}|\ (?:bis|hs|[A-H]))?(?!\w|[.,:]\d)"
_TOWN = r"(?:,?\ (?:in\ |te\ )?(?!I\b|Apt|Suite|Flat)(?:'s-)?[A-Z][^\W\d_]{2,30}(?:[ -][A-Z][a-z]{2,30})?)?"
_STREET = (
    "street|st|avenue|ave|road|rd|boulevard|blvd|lane|ln|terrace|crescent|parkway|pkwy|highway|hwy"
    "|gardens|grove|mews"
)
_ALSO_STREET = "Drive|Dr|Way|Court|Ct|Place|Pl|Square|Sq|Close|Circle|Hill|Park|Row|Trail|Loop"
_STRAAT = "straat|str\\.?|laan|weg|plein|gracht|kade|dijk|singel|dreef|steeg|plantsoen|hof|wal|strasse|straße"
_FILLER = r"(?!(?:the|a|an|on|in|of|to|for|my|by|and|or|at|down|up|per|from)\ )"
RULES = (
    rule(
        Kind.ADDRESS,
        rf"\b(?:{_STREET}|{_ALSO_STREET.lower()})\b",
        rf"""(?<![\w$€£.,:])(?:\d{{1,6}}[a-zA-Z]?,?\ ){{1,2}}(?:
            (?:(?:{_NAME}|\d{{1,3}}(?:st|nd|rd|th))\ ){{1,4}}(?:{_ALSO_STREET}|(?i:{_STREET}))
          | (?:{_FILLER}[^\W\d]{{1,30}}\ ){{1,2}}(?i:{_STREET}))\b(?:\ [NS][EW]\b)?(?:(?=,){_TOWN})?""",
    ),
    rule(
        Kind.ADDRESS,
        rf"(?:{_STRAAT}|markt|pad|baan|park|haven) ?\d",
        rf"""(?<![\w-])(?:(?:(?!Op\ |Naar\ |Aan\ |Adres)[A-Z]\w{{1,20}}[ ]
              |(?<=\w\ )(?:van|der)\ ){{0,3}}
            (?!(?i:onderweg|halverweg|overweg|vanweg))(?i:[^\W\d][\w-]{{1,40}}(?:{_STRAAT}))
          | (?:[A-Z]\w{{1,20}}\ ){{1,2}}(?:Straat|Laan|Weg|Plein|Markt|Kade|Dijk|Gracht)
          | [A-Z]\w{{2,30}}(?:markt|pad|baan|park|haven))\ ?{_HOUSE}""",
    ),
    rule(
        Kind.ADDRESS,
        r"\b(?:laan|rue|rua|via|calle|avenida|avenue|plein|ul)\b",
        rf"""\b(?:\d{{1,5}},?\ )?(?:Laan|Plein|[Rr]ue|Rua|Calle|Avenida|Avenue|ul\.)
            (?:\ (?:van|de|la|du|des|da|do|del)){{0,2}}(?:\ {_NAME}){{1,4}}(?:,?\ {_HOUSE})?""",
    ),
    rule(
        Kind.ADDRESS,
        r"apt|apartment|suite|box|postbus|huisn|house n|flat",
        r"""(?i)\b(?:apt\.?|apartment|(?-i:Suite|Flat|Box)|p\.?o\.?\ box|postbus
            |huisn(?:umme)?r\.?|house\ number)
            (?:\ is|:)?\ \#?\d{1,6}[a-z]?\b""",
    ),
    rule(
        Kind.POSTCODE,
        r"\d{4} ?[a-z][a-z]\b",
        rf"""(?<![\w.,:/$€-])[1-9]\d{{3}}(?:\ ?(?!AM|PM|[KMGT]B|EU|US|UK|ID|OK|TV|HD|PC)[A-Z]{{2}}
            |(?!m[glmsb]|k[gmbw]|[gt]b|[ap]m|cm|th|st|nd|rd|px|hz|gr|cc|de|ft|lb|oz)[a-z]{{2}})\b{_TOWN}""",
    ),
    rule(
        Kind.POSTCODE,
        r"\d[a-z]? \d[a-z]",
        r"(?i)\b(?:[a-z]{1,2}\d[a-z\d]?\ \d(?![ap]m|gb)[a-z]{2}|[a-z]\d[a-z]\ \d[a-z]\d)\b",
    ),
    rule(Kind.POSTCODE, r"[a-z] \d{5}", r"\b(?!ID)[A-Z]{2}\ \d{5}(?:-\d{4})?\b"),
    rule(
        Kind.POSTCODE,
        r"zip|post",
        r"""(?i)\b(?:zip(?:\ ?code)?|post(?:al)?\ ?code)\b[^\d\n.?]{0,12}
            (?P<it>\d{4}\ ?(?!en|is|in)[a-z]{2}\b|\d{3,6}(?:-\d{3,4})?)""",
    ),
    rule(
        Kind.ADDRESS,
        r"dres|live|woon",
        rf"""(?i)(?:(?<!mail\ )(?<!ip\ )\badd?ress?(?:\ is|\ to|\ naar|:)|\b(?:lives?|living)\ (?:at|on)
            |\bwoon(?:t|achtig)?\ (?:op|aan))\s{{1,3}}(?:de\ |het\ )?
            (?P<it>\d{{1,6}}[a-z]?(?:\ {_FILLER}(?!en\ |but\ )[^\W\d]{{2,30}}){{1,3}}
                  |(?:{_FILLER}[^\W\d]{{2,30}}\ ){{1,3}}{_HOUSE})""",
    ),
)
_NUMBER_BEFORE = re.compile(r"(?<![\w.,:$€£-])\d{1,6} $")
_NUMBER_AFTER = re.compile(r"\.? \d{1,5}\b(?![.,:-]\d)")
_POSTCODE_AFTER = re.compile(
    r"\.?[,\n](?:\s{0,3}[(,]?(?![a-z]{1,3} )[^\W\d]{2,30}+[).,]?){0,6}?"
    r"\s{1,3}(\d{4,5})\b(?![.,:-]\d)"
)


def widen(span: Span, text: str) -> Iterator[Span]:
    """An address with the numbers on either side, and the bare postcode that follows its town."""
    before = _NUMBER_BEFORE.search(text, max(0, span.start - 7), span.start)
    after = _NUMBER_AFTER.match(text, span.end)
    end = after.end() if after else span.end
    yield span._replace(start=before.start() if before else span.start, end=end)
    if postcode := _POSTCODE_AFTER.match(text, end):
        yield Span(*postcode.span(1), Kind.POSTCODE, guess=True)


def find(text: str) -> Iterator[Span]:
    spans = list(apply(RULES, text))
    yield from (span for span in spans if span.kind is Kind.POSTCODE)
    yield from (wider for span in spans if span.kind is Kind.ADDRESS for wider in widen(span, text))
