"""Strict input, typed output, and the value types that they share."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from difflib import get_close_matches
from itertools import islice
from typing import Annotated, Any, Self

from django.utils.translation import gettext, gettext_noop
from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    PlainSerializer,
    Strict,
    StringConstraints,
    ValidationError,
    WithJsonSchema,
)
from pydantic_core import CoreSchema, ErrorDetails, InitErrorDetails, core_schema

from tenants.errors import Invalid

Json = dict[str, Any]
MAX_DEPTH = 64
MAX_FIELDS = 100_000  # Each unknown one becomes an error of a kilobyte before any is shown.
MAX_ERRORS = 50
# Pydantic's words for what a form can get wrong, so that the console can translate them.
FORM_ERRORS = {
    gettext_noop("Field required"),
    gettext_noop("Input should be a valid number"),
    gettext_noop("Input should be a valid integer"),
    gettext_noop("Input should be greater than %s"),
    gettext_noop("Input should be greater than or equal to %s"),
    gettext_noop("Input should be less than %s"),
    gettext_noop("Input should be less than or equal to %s"),
    gettext_noop("String should have at least %s character"),
    gettext_noop("String should have at most %s characters"),
    gettext_noop("String should match pattern %s"),
}
NUMBER = re.compile(r"[-+]?[\d.]+(?:[eE][-+]?\d+)?")
BOUND = re.compile(r"-?\d[\d.]*|'.*'")


def _decimal(value: Any) -> Decimal:
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        raise ValueError("Input should be a number")
    return Decimal(str(value))


def _text(value: Any) -> Any:
    """Pydantic reads a number as seconds since 1970, also one in quotes such as 20270131."""
    if isinstance(value, int | float) or (isinstance(value, str) and NUMBER.fullmatch(value)):
        raise ValueError("Input should be an RFC 3339 time, such as 2027-01-31T09:00:00Z")
    return value


def in_utc(time: datetime) -> datetime:
    """A time without a zone is in UTC. PostgreSQL refuses some offsets that RFC 3339 allows."""
    try:
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except OverflowError:
        raise ValueError("Input should be a time in the years 1 to 9999") from None


Money = Annotated[
    Decimal,
    Field(ge=0, lt=10**9),
    BeforeValidator(_decimal),
    PlainSerializer(float, when_used="json"),
    WithJsonSchema({"type": "number", "minimum": 0}),
]
Moment = Annotated[AwareDatetime, Strict(False), BeforeValidator(_text), AfterValidator(in_utc)]
AnyTime = Annotated[datetime, Strict(False), BeforeValidator(_text)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Ref = Annotated[str, StringConstraints(min_length=1, max_length=200)]
Number = Annotated[int, Field(ge=1, le=2**31 - 1)]
Description = Annotated[str, StringConstraints(max_length=10_000)]
LongText = Annotated[str, StringConstraints(max_length=1_000_000)]


@dataclass(frozen=True)
class _NullIsEmpty:
    """Many languages write an empty list or map as null. A number or a yes has no such reading."""

    empty: type

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        schema = handler(source)
        return core_schema.no_info_before_validator_function(
            lambda value: self.empty() if value is None else value,
            schema,
            json_schema_input_schema=core_schema.nullable_schema(schema),
        )


class Schema(BaseModel):
    """Input: an unknown field or a wrong JSON type is refused on that field."""

    model_config = ConfigDict(
        strict=True, extra="forbid", allow_inf_nan=False, defer_build=True, serialize_by_alias=True
    )

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        for field in cls.model_fields.values():
            if field.default in ("", [], {}) and _NullIsEmpty(type(field.default)) not in field.metadata:
                field.metadata = [*field.metadata, _NullIsEmpty(type(field.default))]

    @classmethod
    def parse(cls, data: Any) -> Self:
        """Validate, or raise `Invalid` with the dotted path of every wrong field."""
        errors = list(islice(_unstorable(data, ()), MAX_ERRORS))
        if not errors:
            try:
                return cls.model_validate(data)
            except ValidationError as error:
                found = error.errors(include_url=False, include_input=False)[:MAX_ERRORS]
                errors = [(_path(item, data), _message(item)) for item in found]
        raise Invalid(*errors[0], *errors[1:])

    def given(self) -> Json:
        """The fields that the caller sent, so that a PATCH tells absent from null."""
        return self.model_dump(include=self.model_fields_set)

    def document(self) -> Json:
        return self.model_dump(mode="json")


class Query(Schema):
    """Input from a query string, where every value arrives as text."""

    model_config = ConfigDict(strict=False)


class Out(BaseModel):
    """Output, read from a row's attributes or from a dict. It is also the OpenAPI schema."""

    model_config = ConfigDict(
        from_attributes=True, defer_build=True, json_schema_serialization_defaults_required=True
    )


def omitted() -> Any:
    """The default of a PATCH field that may be left out but may not be null."""
    return Field(default_factory=lambda: None)


def _unstorable(value: Any, path: tuple[Any, ...]) -> Iterator[tuple[str, str]]:
    if isinstance(value, float) and not math.isfinite(value):
        yield ".".join(map(str, path)), "Input should be a finite number"
    elif isinstance(value, dict | list):
        if len(path) >= MAX_DEPTH:
            yield ".".join(map(str, path[:3])), f"Nested more than {MAX_DEPTH} levels deep"
            return
        if isinstance(value, dict) and len(value) > MAX_FIELDS:
            yield ".".join(map(str, path)), f"An object may have {MAX_FIELDS:,} fields"
            return
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if not isinstance(item, str):
                yield from _unstorable(item, (*path, key))


def _path(error: ErrorDetails, data: Any) -> str:
    """Pydantic puts union tags in a location; keep only the parts that the caller wrote."""
    parts, location = [], error["loc"]
    for index, part in enumerate(location):
        if (isinstance(data, dict) and part in data) or (isinstance(data, list) and isinstance(part, int)):
            data = data[part]  # type: ignore[index]
            parts.append(part)
        elif index == len(location) - 1 and isinstance(data, dict):
            parts.append(part)
    if error["type"].startswith("union_tag"):
        parts.append(error["ctx"]["discriminator"].strip("'"))
    return ".".join(map(str, parts))


def _message(error: ErrorDetails) -> str:
    """Pydantic speaks of Python and of its own workings; a caller wrote JSON."""
    match error["type"]:
        case "extra_forbidden":
            return "Unknown field"
        case "model_type" | "model_attributes_type" | "dict_type":
            return "Input should be an object"
        case "union_tag_not_found":
            return gettext("Field required")
        case "union_tag_invalid":
            return _unknown_tag(error["ctx"]["tag"][:60], error["ctx"]["expected_tags"].replace("'", ""))
        case "too_short" | "too_long":
            return error["msg"].replace(" after validation", "").replace("Dictionary", "Object")
    if (words := BOUND.sub("%s", error["msg"])) in FORM_ERRORS:
        return gettext(words) % tuple(BOUND.findall(error["msg"]))
    return error["msg"].removeprefix("Value error, ")


def _unknown_tag(tag: str, known: str) -> str:
    close = get_close_matches(tag, known.split(", "))
    return f"“{tag}” is not known. " + (
        f"Did you mean {' or '.join(close)}?" if close else f"Use one of {known}"
    )


def field_error(message: str, *location: str | int) -> ValidationError:
    """Raised in a validator, this lands on a field below the one being validated."""
    error = InitErrorDetails(type="value_error", loc=location, input=None, ctx={"error": ValueError(message)})
    return ValidationError.from_exception_data("Input", [error])
