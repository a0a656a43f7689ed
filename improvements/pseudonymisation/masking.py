"""The masking of one conversation: learn what is personal in all of it, then replace that everywhere."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from improvements.pseudonymisation import dates, lexicon, names, numbers, patterns
from improvements.pseudonymisation.messages import Text, plain
from improvements.pseudonymisation.spans import PLACEHOLDER, Kind, Span, disjoint
from improvements.pseudonymisation.terms import Terms, pieces
from improvements.pseudonymisation.tokens import PARTICLES

_IDENTIFIER = re.compile(r"(?<!\w)(?:[A-Za-z]++(?:_++[A-Za-z]++)++|[a-z]++(?:[A-Z][a-z]++)++)(?![\w@])")
_EMPTY = frozenset(
    ("", "none", "null", "unknown", "n a", "onbekend", "true", "false", "yes", "no", "ja", "nee")
)


@dataclass(frozen=True, slots=True)
class Wording:
    """What an organisation and its agent say about words."""

    extra: Terms
    keep: Terms
    vocabulary: frozenset[str]

    def declares(self, tool: str) -> bool:
        """The model reads the agent's own text as it is, so hiding a name that stands there hides nothing."""
        return bool(tool) and self.vocabulary.issuperset(words_in(tool))


def words_in(text: str) -> list[str]:
    return [lexicon.fold(word) for word in re.findall(r"\w[\w-]*", text)]


def _could_be(kind: Kind, value: str) -> bool:
    """The value of `"email": "sent"` is no address, and must not be hunted for in the rest of the text."""
    if " ".join(pieces(value)) in _EMPTY or PLACEHOLDER.search(value):
        return False
    return kind in (Kind.PERSON, Kind.ADDRESS, Kind.ID, Kind.SECRET) or bool(re.search(r"[\d@]", value))


def _identity(kind: Kind, value: str) -> str:
    if kind is Kind.BIRTH_DATE:
        return dates.identity(value)
    if kind is Kind.PHONE:
        return re.sub(r"\D", "", value)[-9:] or value
    return (" " if kind is Kind.PERSON else "").join(pieces(value))


class Masking:
    def __init__(self, wording: Wording, texts: Iterable[Text], known: Iterable[str]) -> None:
        self._wording, self._known = wording, Terms()
        self._births: set[str] = set()
        self._full_names: defaultdict[str, set[str]] = defaultdict(set)
        self._placeholders: dict[tuple[Kind, str], str] = {}
        self._counts: Counter[Kind] = Counter()
        self._found = {text: self._detect(text) for text in dict.fromkeys(texts)}
        self._taken = {taken for text in self._found for taken in PLACEHOLDER.findall(text.value)}
        self._masked: dict[Text, str] = {}
        for value in known:
            self._learn(plain(value), Kind.EMAIL if "@" in value else Kind.ID, stated=True)
        for text, (shaped, named) in self._found.items():
            for span in chain(shaped, named):
                if span.kind and not span.guess:
                    self._learn(text.value[span.start : span.end], span.kind, stated=span.kind is text.kind)

    def _detect(self, text: Text) -> tuple[list[Span], list[Span]]:
        """What has a shape, and the names in the rest."""
        value, shift = text.lead + text.value, len(text.lead)
        if self._wording.declares(text.tool):
            return [], []
        if text.kind and _could_be(text.kind, value):
            return [
                Span(numbers.label_length(value) if text.kind is Kind.ID else 0, len(value), text.kind)
            ], []
        shaped = disjoint(chain(self._wording.extra.find(value), self._shaped(value)), len(value))
        rest = _blank(value, chain(shaped, self._wording.keep.find(value), self._identifiers(value)))
        named = [
            span for span in names.find(rest, self._wording.vocabulary) if not (text.is_key and span.guess)
        ]
        if text.tool:
            return [s for s in shaped if _in_tool(s, value)], [s for s in named if _in_tool(s, value)]
        return _shifted(shaped, shift), _shifted(named, shift)

    def _shaped(self, text: str) -> Iterator[Span]:
        """A kept term shields what lies wholly inside it: a kept domain does not spare an e-mail address."""
        kept = _blank(text, self._wording.keep.find(text))
        for span in patterns.find(text):
            written = text[span.start : span.end]
            spared = span.kind is Kind.ID and written.lower() in self._wording.vocabulary
            if not spared and re.search(
                r"[^\W_]", re.sub(r"^(?:https?://)?(?:www\.)?", "", kept[span.start : span.end])
            ):
                yield span

    def _identifiers(self, text: str) -> Iterator[Span]:
        """Names of tools and fields, unless a person's name is part of them."""
        for match in _IDENTIFIER.finditer(text):
            parts = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", match[0])
            if match[0].lower() in self._wording.vocabulary or lexicon.is_label(parts):
                yield Span(*match.span(), None)

    def _learn(self, value: str, kind: Kind, stated: bool) -> None:
        """`stated` values come from a field or from the caller, and are beyond doubt."""
        parts = pieces(value)
        if kind is Kind.PERSON:
            self._learn_name(value, parts, stated)
        elif kind is Kind.BIRTH_DATE:
            self._births.add(dates.identity(value))
        elif len("".join(parts)) > 2 or (stated and len(parts) > 1):
            self._known.add(value, kind)
            self._known.add("".join(parts), kind)
        if kind in (Kind.EMAIL, Kind.ID):
            for part in pieces(value.partition("@")[0]):
                if len(part) > 1 and lexicon.is_name(part) and not value.isupper():
                    self._known.add(part, Kind.PERSON)

    def _learn_name(self, value: str, parts: list[str], stated: bool) -> None:
        if len(parts) > 1:
            self._known.add(value, Kind.PERSON)
        full_name = " ".join(parts)
        for part in parts:
            if len(part) > 1 and (part not in PARTICLES or (stated and len(parts) == 1)):
                everyday = lexicon.frequency(part) >= lexicon.GRAMMAR or not (stated or _is_distinct(part))
                self._known.add(part, Kind.PERSON, capitalised=everyday)
                if len(parts) > 1:
                    self._full_names[part].add(full_name)

    def spans(self, text: Text) -> list[Span]:
        if self._wording.declares(text.tool):
            return []
        value, (shaped, named) = text.value, self._found[text]
        personal = [self._as_birth(span, value) for span in shaped]
        fixed = chain(self._wording.keep.find(value), (span for span in personal if _is_fixed(span, value)))
        known = self._recognised(_blank(value, fixed)) if not (text.is_key and _is_field_name(value)) else ()
        spans = disjoint(chain((span for span in personal if span.kind), known, named), len(value))
        return _merged(spans, value)

    def _recognised(self, text: str) -> Iterator[Span]:
        """A customer called Bill leaves `get_bill` as it is."""
        outside = _blank(text, self._identifiers(text))
        return (
            span
            for span in self._known.find(text)
            if span.kind is not Kind.PERSON or outside[span.start] != "\0"
        )

    def _as_birth(self, span: Span, text: str) -> Span:
        if span.kind or not self._births or dates.identity(text[span.start : span.end]) not in self._births:
            return span
        return span._replace(kind=Kind.BIRTH_DATE)

    def mask(self, text: Text) -> str:
        if text not in self._masked:
            parts, position = [], 0
            for start, end, kind, _ in self.spans(text):
                parts += [
                    text.value[position:start],
                    self._placeholder(kind or Kind.ID, text.value[start:end]),
                ]
                position = end
            self._masked[text] = "".join(parts) + text.value[position:]
        return self._masked[text]

    def _placeholder(self, kind: Kind, value: str) -> str:
        identity = _identity(kind, value)
        if kind is Kind.PERSON and len(owners := self._full_names[identity]) == 1:
            (identity,) = owners
        while (kind, identity) not in self._placeholders:
            self._counts[kind] += 1
            if (placeholder := f"<{kind}_{self._counts[kind]}>") not in self._taken:
                self._placeholders[kind, identity] = placeholder
        return self._placeholders[kind, identity]


def _is_distinct(piece: str) -> bool:
    return not (lexicon.entry(piece, "nl").ordinary or lexicon.entry(piece, "en").ordinary)


def _in_tool(span: Span, tool: str) -> bool:
    """Names of tools are full of brands, jargon and dots. A rare word there is no name, and a dot no link."""
    written = tool[span.start : span.end]
    if span.kind is Kind.LINK:
        return "/" in tool
    if span.kind is not Kind.PERSON:
        return True
    return any(lexicon.is_name(p) and (len(p) > 3 or lexicon.entry(p).popular) for p in pieces(written))


def _is_field_name(key: str) -> bool:
    return key.isalpha() and key.islower() and lexicon.entry(key).ordinary


def _is_fixed(span: Span, text: str) -> bool:
    """A placeholder or a date stays whole, though a customer is called April or has the number 2024."""
    return not span.kind and bool(PLACEHOLDER.match(text, span.start) or dates.DATE.match(text, span.start))


def _blank(text: str, spans: Iterable[Span]) -> str:
    characters = list(text)
    for start, end, *_ in spans:
        characters[start:end] = "\0" * (end - start)
    return "".join(characters)


def _shifted(spans: list[Span], shift: int) -> list[Span]:
    return [
        span._replace(start=max(0, span.start - shift), end=span.end - shift)
        for span in spans
        if span.end > shift
    ]


def _merged(spans: list[Span], text: str) -> list[Span]:
    """Neighbouring words of a name are one person, and a guess just after a street is its town."""
    merged: list[Span] = []
    for span in spans:
        last = merged[-1] if merged else None
        if last and last.kind is span.kind is Kind.PERSON and text[last.end : span.start] in ("", " ", "-"):
            merged[-1] = last._replace(end=span.end, guess=last.guess and span.guess)
        elif (
            last
            and last.kind is Kind.ADDRESS
            and span.guess
            and span.kind is Kind.PERSON
            and span.start - last.end < 4
        ):
            merged.append(span._replace(kind=Kind.ADDRESS))
        elif span.kind is Kind.PERSON or any(map(str.isalnum, text[span.start : span.end])):
            merged.append(span)
    return merged
