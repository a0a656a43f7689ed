"""JSON Schemas that users write: nothing is fetched, patterns run on RE2, and the work is bounded."""

import json
import re
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import cache
from hashlib import sha256
from itertools import islice
from typing import Any

from django.utils.translation import gettext as _

from runtime.patterns import MAX_PATTERN, compiled, search
from tenants.columns import mended
from tenants.schemas import Json

MAX_VALUES = 20_000
# References to references can ask for 2^n steps, and a list of choices for one on every item of a value.
MAX_STEPS = 300_000
MAX_MESSAGE = 300
_REMEMBERED = 4096
# A check takes milliseconds to seconds, and a suite often has one schema in every step.
_usable: set[bytes] = set()
_steps: ContextVar[tuple[int, int]] = ContextVar("steps")  # Taken and allowed.


class Undecidable(ValueError):
    """The schema is at fault, not the value."""


def schema_check(schema: Json) -> None:
    """Raise ValueError unless `schema` can be used."""
    if (digest := sha256(json.dumps(schema).encode()).digest()) not in _usable:
        _whole_check(schema)
        if len(_usable) >= _REMEMBERED:
            _usable.clear()
        _usable.add(digest)


def _whole_check(schema: Json) -> None:
    from jsonschema.exceptions import SchemaError

    if _size(schema) > MAX_VALUES:
        raise ValueError(f"A schema may hold {MAX_VALUES:,} values")
    try:
        _dialect(schema).check_schema(schema, format_checker=None)
    except SchemaError as error:
        raise ValueError(_("Not a valid JSON Schema: %(reason)s") % {"reason": _described(error)}) from None
    _parts_check(schema)
    # Shows a schema that refers to itself without ever looking at the value.
    mismatch(schema, None, 2 * MAX_VALUES)


def violation(schema: Json, value: Any) -> str | None:
    """Why `value` is not accepted, be it the value's fault or the schema's."""
    try:
        return mismatch(schema, value)
    except Undecidable as error:
        return str(error)


def mismatch(schema: Json, value: Any, most_steps: int | None = None) -> str | None:
    """How `value` breaks the schema. Raises Undecidable when the schema gives no answer."""
    from jsonschema.exceptions import best_match
    from referencing import Registry

    text = json.dumps(schema)
    if '"unevaluatedProperties":' in text and '"patternProperties":' in text:
        # jsonschema matches the names for this pair with Python's `re`, out of our reach.
        raise Undecidable("unevaluatedProperties cannot be combined with patternProperties")
    _steps.set((0, most_steps or MAX_STEPS))
    try:
        validator = _bounded(_dialect(schema))(schema, registry=Registry())
        error = best_match(islice(validator.iter_errors(value), 10))
    except RecursionError:
        raise Undecidable(
            "The schema refers to itself without end, or the value is nested too deeply"
        ) from None
    except Exception as fault:  # jsonschema promises nothing about what a malformed schema raises.
        raise Undecidable(f"The schema cannot be applied: {fault}"[:MAX_MESSAGE]) from None
    return _described(error) if error else None


def _size(value: Any) -> int:
    if isinstance(value, dict | list):
        return 1 + sum(map(_size, value.values() if isinstance(value, dict) else value))
    return 1


def _described(error: Any) -> str:
    text = error.message
    if len(text) > MAX_MESSAGE:  # The value comes first and the complaint last.
        text = f"{text[: MAX_MESSAGE // 2]}…{text[-MAX_MESSAGE // 2 :]}"
    path = mended(".".join(map(str, error.absolute_path))[:MAX_MESSAGE])
    return f"{path}: {text}" if error.absolute_path else text


def _dialect(schema: Json) -> Any:
    from jsonschema import Draft202012Validator, validators

    if not isinstance(schema.get("$schema"), str):
        return Draft202012Validator
    return validators.validator_for(schema, default=Draft202012Validator)


def _parts_check(schema: Json) -> None:
    from referencing import Registry
    from referencing.jsonschema import specification_with

    dialect = _dialect(schema)
    root = specification_with(dialect.ID_OF(dialect.META_SCHEMA)).create_resource(schema)
    pending = [(root, Registry().resolver_with_root(root))]
    while pending:
        resource, resolver = pending.pop()
        if isinstance(resource.contents, dict):
            _part_check(resource.contents, resolver)
            parts = (part for part in resource.subresources() if isinstance(part.contents, dict))
            pending += [(part, resolver.in_subresource(part)) for part in parts]


def _part_check(part: Json, resolver: Any) -> None:
    from referencing.exceptions import Unresolvable

    for pattern in [part.get("pattern", ""), *part.get("patternProperties", ())]:
        if len(pattern) > MAX_PATTERN:
            raise ValueError(f"A pattern may have {MAX_PATTERN:,} characters")
        compiled(_for_re2(pattern))
    for reference in filter(None, (part.get("$ref"), part.get("$dynamicRef"))):
        try:
            resolver.lookup(str(reference))
        except (Unresolvable, TypeError):
            raise ValueError(
                _("$ref %(reference)s is not in this schema; nothing remote is fetched")
                % {"reference": reference}
            ) from None


@cache
def _bounded(dialect: Any) -> Any:
    import attrs
    from jsonschema import validators

    keywords = dialect.VALIDATORS | {
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional_properties,
        "uniqueItems": _unique_items,
    }
    bounded = validators.extend(dialect, {name: _counted(keyword) for name, keyword in keywords.items()})
    # The stock `evolve` would go back to an unbounded class at any part that names its `$schema`.
    bounded.evolve = attrs.evolve
    return bounded


def _counted(keyword: Callable[..., Any]) -> Callable[..., Any]:
    def visit(validator: Any, rule: Any, value: Any, schema: Json) -> Any:
        # Going through a rule's choices or a value's items takes about a step for every ten.
        listed = sum(len(each) for each in (rule, value) if isinstance(each, dict | list))
        taken, most = _steps.get()
        if taken > most:
            raise Undecidable(f"it takes more than {most:,} steps")
        _steps.set((taken + 1 + listed // 10, most))
        return keyword(validator, rule, value, schema)

    return visit


def _for_re2(pattern: str) -> str:
    return re.sub(r"\\(?:u([0-9a-fA-F]{4})|.)", lambda m: rf"\x{{{m[1]}}}" if m[1] else m[0], pattern)


def _hits(pattern: str, text: str) -> bool:
    return search(_for_re2(pattern), text) is not None


def _error(message: str) -> Any:
    from jsonschema import ValidationError

    return ValidationError(message)


def _pattern(validator: Any, pattern: str, value: Any, schema: Json) -> Iterator[Any]:
    if isinstance(value, str) and not _hits(pattern, value):
        yield _error(f"{value!r} does not match {pattern!r}")


def _pattern_properties(validator: Any, patterns: Json, value: Any, schema: Json) -> Iterator[Any]:
    for name in value if isinstance(value, dict) else ():
        for pattern, part in patterns.items():
            if _hits(pattern, name):
                yield from validator.descend(value[name], part, path=name)


def _additional_properties(validator: Any, part: Any, value: Any, schema: Json) -> Iterator[Any]:
    declared, patterns = schema.get("properties", ()), schema.get("patternProperties", ())
    for name in value if isinstance(value, dict) else ():
        if name in declared or any(_hits(pattern, name) for pattern in patterns):
            continue
        if part is False:
            yield _error(f"{name!r} is not an allowed property")
        else:
            yield from validator.descend(value[name], part, path=name)


def _unique_items(validator: Any, unique: bool, value: Any, schema: Json) -> Iterator[Any]:
    """The stock keyword compares every pair of objects."""
    if unique and isinstance(value, list) and len(set(map(_hashable, value))) < len(value):
        yield _error("The items are not unique")


def _hashable(value: Any) -> Any:
    if isinstance(value, dict):
        return frozenset((name, _hashable(item)) for name, item in value.items())
    return tuple(map(_hashable, value)) if isinstance(value, list) else (isinstance(value, bool), value)
