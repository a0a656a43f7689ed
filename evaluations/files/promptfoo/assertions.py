"""promptfoo's assertions as checks."""

import re
from dataclasses import dataclass
from typing import Any

from evaluations.files.documents import json_read, plain_value
from evaluations.files.promptfoo.references import Unsupported, content, followed, is_file, report
from evaluations.files.promptfoo.templates import render, text_of
from evaluations.files.sources import Place, Reading
from evaluations.files.trees import Mapping, Sequence, as_written, place_of
from evaluations.suites.scenarios import Step
from runtime.patterns import MAX_MATCH
from tenants.errors import Invalid
from tenants.schemas import Json

_TEXT = re.compile(r"(not-)?(i?)contains(?:-(all|any))?")
_RULES = {
    "llm-rubric": "{}",
    "g-eval": "{}",
    "model-graded-closedqa": "{}",
    "factuality": "The answer is factually consistent with this: {}",
    "model-graded-factuality": "The answer is factually consistent with this: {}",
}
_SCRIPTS = ("javascript", "python", "ruby", "webhook")
_UNDERSTOOD = ("type", "value", "threshold", "weight", "assert")


@dataclass
class Converter:
    root: Mapping
    variables: Json
    reading: Reading

    def checks(self, assertions: Any, place: Place, nested: bool = False) -> list[Json]:
        if not isinstance(assertions, Sequence):
            report(self.reading, place, "assert", "it is not a list")
            return []
        found = []
        for index, assertion in enumerate(assertions):
            self.reading.spend(5, 0)
            try:
                found += self._one(followed(assertion, self.root), place_of(assertions, index), nested)
            except Unsupported as reason:
                kind = f"{assertion['type']} " if isinstance(assertion, dict) and "type" in assertion else ""
                report(self.reading, place_of(assertions, index), f"The {kind}assertion", reason)
        return found

    def _one(self, assertion: Any, place: Place, nested: bool) -> list[Json]:
        if not isinstance(assertion, Mapping) or not isinstance(kind := assertion.get("type"), str):
            raise Unsupported("it has no type")
        if kind.removeprefix("not-") in _SCRIPTS:
            raise Unsupported("scripts are never run")
        if "transform" in assertion:
            raise Unsupported("it is about the result of a transform, and scripts are never run")
        if kind == "assert-set":
            checks = self._set(assertion, place, nested)
        else:
            checks = _validated(self._convert(kind.lower(), assertion, place))
        for key in (key for key in assertion if key not in _UNDERSTOOD):
            note = self.reading.warn if key == "rubricPrompt" else self.reading.inform
            note(place_of(assertion, key), f"The assertion's {key} was left out.")
        optional = _number(assertion, "weight") == 0
        return [check | {"required": False} for check in checks] if optional else checks

    def _set(self, assertion: Mapping, place: Place, nested: bool) -> list[Json]:
        if nested or _number(assertion, "threshold") not in (None, 1):
            raise Unsupported("checks pass one by one, not as a share of a set")
        return self.checks(assertion.get("assert"), place, nested=True)

    def _convert(self, kind: str, assertion: Mapping, place: Place) -> list[Json]:
        threshold = _number(assertion, "threshold")
        if text := _TEXT.fullmatch(kind):
            texts = self._texts(assertion, place) if text[3] else [self._text(assertion, place)]
            return _contains(texts, bool(text[1]), not text[2], text[3])
        if kind in _RULES:
            rule = _RULES[kind].format("\n".join(self._texts(assertion, place, split=False)))
            given = {} if threshold is None else {"threshold": threshold}
            return [{"kind": "llm_judge", "expected": rule, **given}]
        if kind == "answer-relevance":
            self.reading.inform(place, "answer-relevance became answers_question, which the judge scores.")
            return [{"kind": "answers_question"}]
        if kind == "is-json":
            return [{"kind": "valid_json", "schema": self._schema(assertion.get("value"), place)}]
        if kind in ("latency", "cost"):
            return [self._limit(kind, threshold, place)]
        if kind in ("equals", "regex", "not-regex", "starts-with"):
            return [_exact(kind, self._text(assertion, place))]
        raise Unsupported("no check does the same")

    def _limit(self, kind: str, threshold: Any, place: Place) -> Json:
        if not isinstance(threshold, int | float):
            raise Unsupported("it has no threshold")
        if kind == "latency":
            return {"kind": "max_latency", "max_seconds": threshold / 1000}
        self.reading.inform(place, "The cost limit was in dollars. The same number now counts euros.")
        return {"kind": "max_cost", "max_eur": threshold}

    def _schema(self, value: Any, place: Place) -> Any:
        if is_file(value):
            return content(value, self.reading)
        try:
            return (
                json_read(value, place, self.reading) if value and isinstance(value, str) else value or None
            )
        except Invalid:
            raise Unsupported("its schema is not JSON") from None

    def _text(self, node: Any, place: Place, key: Any = "value") -> str:
        value = as_written(node, key) if isinstance(node, list) or node.get(key) is not None else None
        if is_file(value):
            value = content(str(value), self.reading)
        if value is None or isinstance(value, dict | list):
            raise Unsupported("its value is missing, or is not text")
        return render(text_of(value), self.variables, place, self.reading)

    def _texts(self, assertion: Mapping, place: Place, split: bool = True) -> list[str]:
        if isinstance(values := assertion.get("value"), list):
            return [self._text(values, place, index) for index in range(len(values))]
        text = self._text(assertion, place)
        return [part.strip() for part in text.split(",") if part.strip()] if split else [text]


def _number(assertion: Mapping, key: str) -> Any:
    value = assertion.get(key)
    return plain_value(value) if isinstance(value, str) else value


def _literal(text: str) -> str:
    return re.sub(r"[\\.^$|?*+()\[\]{}]", r"\\\g<0>", text)


def _contains(texts: list[str], negated: bool, case_sensitive: bool, quantifier: str | None) -> list[Json]:
    if not texts or (negated and quantifier == "all" and len(texts) > 1):
        raise Unsupported("no check does the same")
    if quantifier == "any" and not negated:
        pattern = "|".join(map(_literal, texts))
        return [{"kind": "requires_pattern", "pattern": pattern if case_sensitive else f"(?i){pattern}"}]
    kind = "not_contains_text" if negated else "contains_text"
    return [{"kind": kind, "expected": text, "case_sensitive": case_sensitive} for text in texts]


def _exact(kind: str, text: str) -> Json:
    """promptfoo's regex passes on a hit, where matches_pattern fails on one: they cross over."""
    if kind == "equals":
        return {"kind": "equals_text", "expected": text, "case_sensitive": True}
    if kind == "not-regex":
        return {"kind": "matches_pattern", "pattern": text, "max_match": MAX_MATCH}
    return {"kind": "requires_pattern", "pattern": text if kind == "regex" else f"^{_literal(text)}"}


def _validated(checks: list[Json]) -> list[Json]:
    try:
        Step.parse({"input": "-", "checks": checks})
    except Invalid as refusal:
        path, message = refusal.errors[0]
        raise Unsupported(f"as a check it is refused ({path.rpartition('.')[2]}: {message})") from None
    return checks
