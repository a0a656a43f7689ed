"""Long numbers and codes. One is masked whatever its check digit says, since people mistype their own."""

import re
from collections.abc import Iterator

from improvements.pseudonymisation import lexicon
from improvements.pseudonymisation.fields import PEOPLE
from improvements.pseudonymisation.spans import Kind, Span

_LINK = r"[^\w\n.?!]{0,5}(?:(?:is|was|op|at|on|me|via|id|no|nr|number|nummer|code|s)\b[\W_]{0,5}){0,3}$"


def _cue(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{words})_?(?:id|number|nummer|nr\.?|no\.|code)?{_LINK}", re.I)


_CUES = {
    Kind.NATIONAL_ID: _cue(
        "ssn|bsn|social security|burgerservice|passport|paspoort|licen[cs]e|rijbewijs|kenteken"
    ),
    Kind.PHONE: _cue(r"phone|telephone|tel\.?|mobile|cell|fax|call|text|whatsapp|telefoon|mobiel|bel|bellen"),
    Kind.CARD: _cue("card|cc|creditcard|kaart|pas"),
    Kind.ID: _cue(
        rf"{PEOPLE}|id|account|order|booking|reservation|confirmation|membership|policy|ticket|case|invoice"
        r"|ref|reference|bestel(?:ling)?|factuur|relatie|polis|dossier|rekening|boekings?|reserverings?"
    ),
}
_THING = _cue(
    r"error|err|errno|fout(?:melding)?|status|sku|product|model|artikel|article|item|plan|flight|vlucht"
    r"|version|versie|build|firmware|iso|rfc|port|ean|isbn"
)
_MEASURE = _cue(
    r"[a-z_]{0,20}(?:amount|price|total|balance|cost|count|size|bytes|points|miles|limit|_at|timestamp|_ms"
    r"|bedrag|prijs|totaal|saldo)(?: of| van)?|eur|usd|gbp"
)
_UNIT = re.compile(
    r"(?i) ?(?:[%€$£]|,-|(?:euros?|eur|dollars?|usd|gbp|pounds|km|kwh|miles|points|punten"
    r"|[kmg]b|bytes|ms|tokens)\b)"
)
_NUMBER = re.compile(
    r"(?<![^\W_])(?:\(?\+ ?|\()?\d(?:(?: ?[-–./] ?| ?\(|\)[ -]?| {1,2})?\d)*+(?: ?x\d{1,6})?"
)
_QUANTITY = re.compile(
    r"""\(?(?:[1-9]\d{0,2}(?:\.\d{3}){1,2} | [1-9]\d{0,2}(?:\ 000){1,3} | [1-9]\d{0,2}0{4,}
      | (?:0|[1-9]\d{0,5})\.\d+ | (?:19|20)\d\d\ ?[-–/]\ ?(?:19|20)\d\d
      | [1-9]\d{0,2}0\ ?[-–/]\ ?[1-9]\d{0,2}0 | \d{1,4}\.\d\d\ ?[-–/(]\ ?\d{1,4}\.\d\d
      | [1-9]\d{0,3}(?:\ [-/]\ [1-9]\d{0,3}){1,2} | \d{1,4}\ \(\d{1,4})""",
    re.X,
)
_CODE = re.compile(r"(?<![\w-])(?=[\w-]*?\d)[^\W_]++(?:[_-]++[^\W_]++)*+")
_PLAIN = re.compile(r"[\d_-]+|\d{1,5}(?:x\d{1,5}){0,2}-?[^\W\d]{0,4}|\d{1,4}(?:-[a-z]+)+")
_DIGIT = (
    "zero|oh|one|two|three|four|five|six|seven|eight|nine"
    "|nul|een|één|twee|drie|vier|vijf|zes|zeven|acht|negen"
)
_CAPITALS = re.compile(r"\b[A-Z]{6}\b")
_SPOKEN = re.compile(rf"(?i)\b(?:{_DIGIT})(?:[ ,-]{{1,2}}(?:{_DIGIT}|double|dubbel|\d{{1,3}})\b){{6,}}")
_HANDLE = re.compile(
    r"(?i)\b(?:user ?name|user id|login name|gebruikersnaam|inlognaam)(?: is|:) "
    r"""["'`]?([^\W\d][\w.-]{1,40}\w)"""
)


def _before(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - 40) : match.start()]


def _cued(before: str) -> Kind | None:
    return next((kind for kind, cue in _CUES.items() if cue.search(before)), None)


def _by_shape(written: str, digits: str) -> Kind:
    from stdnum.nl import bsn

    if written.startswith(("+", "(", "0")) and 9 <= len(digits) <= 15:
        return Kind.PHONE
    if re.fullmatch(r"\d{3}-\d\d-\d{4}", written) or (len(digits) == 9 and bsn.is_valid(digits)):
        return Kind.NATIONAL_ID
    if 13 <= len(digits) <= 19:
        return Kind.CARD
    return Kind.ID if written.isdigit() else Kind.PHONE


def _is_quantity(match: re.Match[str], before: str) -> bool:
    priced = before.rstrip().endswith(("€", "$", "£")) or _UNIT.match(match.string, match.end())
    return bool(priced or _QUANTITY.fullmatch(match[0]) or _MEASURE.search(before))


def _number(match: re.Match[str]) -> Kind | None:
    digits = re.sub(r"\D", "", match[0])
    if len(digits) < 4 or (match.string[match.end() : match.end() + 1] == ":" and len(digits) < 9):
        return None
    before = _before(match)
    if (kind := _cued(before)) and (len(digits) > 6 or match[0].isdigit()):
        return None if len(digits) < 7 and _is_quantity(match, before) else kind
    if len(digits) < 14 and (_is_quantity(match, before) or _THING.search(before)):
        return None
    return _by_shape(match[0], digits) if len(digits) >= (6 if match[0].isdigit() else 7) else None


def label_length(code: str) -> int:
    """The words of `gift_card_4643416` tell an analyst what it is, and are spared. Most codes have none."""
    *words, number = code.split("_")
    if not (words and number.isdigit() and all(map(str.isalpha, words)) and lexicon.is_label(words)):
        return 0
    entries = map(lexicon.entry, words)
    plain = all(entry.ordinary and not (entry.given and entry.popular) for entry in entries)
    return len(code) - len(number) if plain else 0


def _is_random(code: str) -> bool:
    """Not the few letters and few digits of a flight, a model or a standard."""
    mixed = any(len(re.findall(r"\d+|\D+", part)) > 2 and len(part) > 5 for part in re.split("[_-]", code))
    return mixed or bool(re.search(r"\d{4}|^[A-Z]{4,}\d{1,3}$|^\d[A-Z]{5}$|^\d\d?-[A-Z]{2,3}-\w\w?$", code))


def _code(match: re.Match[str]) -> Span | None:
    code, before = match[0], _before(match)
    if len(code) >= 32 and _is_random(code):
        return Span(*match.span(), Kind.SECRET)
    if _THING.search(before) or re.match(r"(?i)(?:err|error|http|iso|rfc|sku|0x|eur|usd)[_-]?\d", code):
        return Span(*match.span(), None)
    kind = _cued(before)
    if label := label_length(code):
        return Span(match.start() + label, match.end(), Kind.ID) if kind or len(code) - label > 3 else None
    if kind or _is_random(code) or _holds_name(code):
        return Span(*match.span(), Kind.NATIONAL_ID if kind is Kind.NATIONAL_ID else Kind.ID)
    return None


def _holds_name(code: str) -> bool:
    return any(map(lexicon.is_name, re.findall(r"[^\W\d_]{4,40}", code)))


def find(text: str) -> Iterator[Span]:
    for match in _CODE.finditer(text):
        if len(match[0]) > 3 and not _PLAIN.fullmatch(match[0]) and (span := _code(match)):
            yield span
    for match in _NUMBER.finditer(text):
        if kind := _number(match):
            yield Span(match.start() + (match[0][0] == "(" and ")" not in match[0]), match.end(), kind)


def _is_gibberish(code: str) -> bool:
    word = lexicon.entry(code)
    return not (word.frequency or word.listed or word.derived)


def worded(text: str) -> Iterator[Span]:
    """Numbers that are spelled out, and booking codes and user names without a digit."""
    yield from (Span(*match.span(), Kind.PHONE) for match in _SPOKEN.finditer(text))
    yield from (
        Span(*match.span(), Kind.ID, True) for match in _CAPITALS.finditer(text) if _is_gibberish(match[0])
    )
    for match in _HANDLE.finditer(text):
        if not lexicon.entry(match[1]).ordinary:
            yield Span(*match.span(1), Kind.ID)
