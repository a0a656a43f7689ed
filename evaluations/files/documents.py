"""Reading YAML and JSON into trees."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml
from pydantic_core import from_json

from evaluations.files.sources import Place, Reading, Source
from evaluations.files.trees import Mapping, Mark, Sequence, place_of
from tenants.errors import TooLarge
from tenants.json_limits import why_unreadable
from tenants.schemas import MAX_DEPTH

MAX_ITEMS = 10_000
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
# Only JSON's numbers count, so that 007, 1_000 and 12:30 stay the text that they are.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|nan)", re.IGNORECASE)
_NUMBER_SIGN = re.compile(r"[ \t]+#[A-Za-z_-]*[0-9]")
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}\[\]\n]|[^\s,:{}\[\]"]+')
_SLIPS = {
    r"^```": "Take out the ``` lines around it.",
    r"(^ *|[:-])\u00a0": "It has no-break spaces where plain spaces belong.",
}
_YAML_SLIPS = _SLIPS | {r"^ *\t": "YAML is indented with spaces, not tabs."}
_YAML_REMEDIES = {
    "mapping values are not allowed": "Put text that holds a colon in quotes, or mend the indentation.",
    "unknown escape character": "Put text with a backslash in single quotes.",
}
_JSON_SLIPS = _SLIPS | {r"^[ \t]*(//|/\*|#)": "JSON has no comments."}


def plain_value(text: str) -> Any:
    """What unquoted text stands for."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _NOT_FINITE.fullmatch(text):
        return float(text.replace(".", ""))
    return json.loads(text) if _NUMBER.fullmatch(text) else text


def tree_read(source: Source, reading: Reading) -> Any:
    text, start = source.text(), Place(source.name, 1)
    if source.suffix == ".jsonl":
        return _json_lines(text, start, reading)
    if source.suffix == ".json":
        return json_read(text, start, reading)
    return _Builder(_yaml_tokens(text, source.name, reading), reading).document()


def json_read(text: str, start: Place, reading: Reading) -> Any:
    try:
        from_json(text)
    except ValueError as error:
        problem, _, position = str(error).rpartition(" at line ")
        line, _, column = position.partition(" column ")
        place = _further(start, int(line) - 1)
        said = f"this is not valid JSON: {why_unreadable(problem)}, at column {column}."
        raise place.refusal(said + _hint(text, _JSON_SLIPS)) from None
    return _Builder(_json_tokens(text, start), reading).document()


def _further(place: Place, lines: int) -> Place:
    """Line breaks inside a cell stay in its row."""
    return place._replace(line=(place.line or 1) + lines) if place.unit == "line" else place


def _json_lines(text: str, start: Place, reading: Reading) -> Sequence:
    items = Sequence(start)
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if line.strip():
            place = start._replace(line=number)
            items.add(json_read(line, place, reading), Mark(place))
    return items


class _Token(NamedTuple):
    kind: str  # "{", "[", "end", "plain", "quoted" or "alias"
    place: Place
    text: str = ""
    anchor: str | None = None
    inline: bool = False  # YAML in braces or brackets.


def _json_tokens(text: str, place: Place) -> Iterator[_Token]:
    for match in _JSON_TOKEN.finditer(text):
        token = match[0]
        if token == "\n":
            place = _further(place, 1)
        elif token in ("{", "[", "}", "]"):
            yield _Token(token if token in "{[" else "end", place)
        elif token.startswith('"'):
            yield _Token("quoted", place, json.loads(token))
        else:
            yield _Token("plain", place, token.replace("NaN", ".nan").replace("Infinity", ".inf"))


def _yaml_tokens(text: str, file: str, reading: Reading) -> Iterator[_Token]:
    lines = text.splitlines()
    try:
        for event in yaml.parse(text, Loader=yaml.CBaseLoader):
            if isinstance(event, yaml.NodeEvent | yaml.CollectionEndEvent) and event.start_mark:
                token = _yaml_token(event, Place(file, event.start_mark.line + 1))
                if token.kind == "plain" and _is_cut_at_a_number(event.end_mark, lines):
                    reading.warn(
                        token.place, "YAML leaves out a # and what follows it. Put the text in quotes."
                    )
                yield token
    except yaml.MarkedYAMLError as error:
        place = Place(file, error.problem_mark.line + 1 if error.problem_mark else None)
        problem = why_unreadable(error.problem)
        hint = _hint(text, _YAML_SLIPS) or _hint(problem, _YAML_REMEDIES)
        raise place.refusal(f"this is not valid YAML: {problem}.{hint}") from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise Place(file).refusal(f"this is not valid YAML: {error}") from None


def _is_cut_at_a_number(end: Any, lines: list[str]) -> bool:
    """As in `input: Where is order #123?`, or `#ORD-123`."""
    return end.line < len(lines) and bool(_NUMBER_SIGN.match(lines[end.line], end.column))


def _hint(text: str, slips: dict[str, str]) -> str:
    return next((f" {hint}" for sign, hint in slips.items() if re.search(sign, text, re.MULTILINE)), "")


def _yaml_token(event: Any, place: Place) -> _Token:
    if isinstance(event, yaml.CollectionEndEvent):
        return _Token("end", place)
    if isinstance(event, yaml.AliasEvent):
        return _Token("alias", place, event.anchor or "")
    if event.tag not in (None, "tag:yaml.org,2002:str"):
        raise place.refusal(f"the tag {event.tag} is not supported. Put text that starts with ! in quotes.")
    if isinstance(event, yaml.ScalarEvent):
        return _Token("quoted" if event.style or event.tag else "plain", place, event.value, event.anchor)
    kind = "{" if isinstance(event, yaml.MappingStartEvent) else "["
    return _Token(kind, place, "", event.anchor, bool(event.flow_style))


class _Anchored(NamedTuple):
    value: Any
    written: str | None
    values: int
    characters: int
    height: int


class _Builder:
    """An alias is charged at its expanded size and depth, which is what stops an alias bomb."""

    def __init__(self, tokens: Iterator[_Token], reading: Reading) -> None:
        self.tokens, self.reading = tokens, reading
        self.anchors: dict[str, _Anchored] = {}
        self.deepest = 0

    def document(self) -> Any:
        first = next(self.tokens, None)
        value = self._value(first, 0)[0] if first else None
        for extra in self.tokens:
            if extra.kind != "plain" or extra.text:
                raise extra.place.refusal("a second document starts here. A file holds one suite.")
        return value

    def _value(self, token: _Token, depth: int) -> tuple[Any, str | None]:
        if token.kind == "alias":
            return self._alias(token, depth)
        values, characters, outer = self.reading.values, self.reading.characters, self.deepest
        self.deepest = 0
        self._reach(depth, token)
        self.reading.spend(1, len(token.text))
        value, written = self._fresh(token, depth)
        if token.anchor:
            size = self.reading.values - values, self.reading.characters - characters
            self.anchors[token.anchor] = _Anchored(value, written, *size, self.deepest - depth)
        self.deepest = max(outer, self.deepest)
        return value, written

    def _fresh(self, token: _Token, depth: int) -> tuple[Any, str | None]:
        if token.kind == "{":
            return self._mapping(token, depth), None
        if token.kind == "[":
            return self._sequence(token.place, depth), None
        value = plain_value(token.text) if token.kind == "plain" else token.text
        return value, None if isinstance(value, str) else token.text

    def _alias(self, token: _Token, depth: int) -> tuple[Any, str | None]:
        if (anchored := self.anchors.get(token.text)) is None:
            raise token.place.refusal(f"the alias *{token.text} has no anchor before it.")
        self._reach(depth + anchored.height, token)
        self.reading.spend(anchored.values, anchored.characters)
        return anchored.value, anchored.written

    def _reach(self, depth: int, token: _Token) -> None:
        if depth > MAX_DEPTH:
            raise token.place.refusal(f"nested more than {MAX_DEPTH} levels deep.")
        self.deepest = max(self.deepest, depth)

    def _sequence(self, place: Place, depth: int) -> Sequence:
        items = Sequence(place)
        while (token := next(self.tokens)).kind != "end":
            if len(items) == MAX_ITEMS:
                raise TooLarge(f"{place}: this list has more than {MAX_ITEMS:,} items.")
            value, written = self._value(token, depth + 1)
            items.add(value, Mark(token.place, written))
        return items

    def _mapping(self, start: _Token, depth: int) -> Mapping:
        own, merged = Mapping(start.place), []
        while (key := next(self.tokens)).kind != "end":
            self._check_key(key, own)
            value, written = self._value(next(self.tokens), depth + 1)
            if start.inline and written == "":
                raise key.place.refusal(
                    f"{key.text} has no value. Inside braces, put text with a comma in quotes."
                )
            if (key.kind, key.text) == ("plain", "<<"):
                merged += value if isinstance(value, list) else [value]
            else:
                own.put(key.text, value, Mark(key.place, written))
        return _merged(own, merged) if merged else own

    def _check_key(self, key: _Token, mapping: Mapping) -> None:
        if key.kind not in ("plain", "quoted"):
            raise key.place.refusal("a key must be text. Put a value that starts with {{ in quotes.")
        if key.text in mapping:
            raise key.place.refusal(
                f"{key.text} is given twice, first on line {place_of(mapping, key.text).line}."
            )
        self.reading.spend(0, len(key.text))


def _merged(own: Mapping, others: list[Any]) -> Mapping:
    result = Mapping(own.place)
    for part in [*reversed(others), own]:
        if not isinstance(part, Mapping):
            raise own.place.refusal("<< takes a mapping or a list of mappings.")
        result.absorb(part)
    return result
