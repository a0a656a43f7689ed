"""The person a request works for, and what the organisation's rules let them use."""

from typing import Annotated

from pydantic import Field, StringConstraints
from pydantic_core import from_json

from tenants.errors import Invalid
from tenants.policy import Allowance, matches
from tenants.schemas import Json, Name, Ref, Schema

HEADER = "X-Core-Subject"
FIELD = f"header.{HEADER}"
MAX_HEADER_LENGTH = 8192

Value = Annotated[str, StringConstraints(max_length=1000)] | bool | int | float
Attributes = Annotated[dict[Name, Value | list[Value]], Field(max_length=64)]


class Subject(Schema):
    id: Ref
    attributes: Attributes = {}


class SubjectRule(Schema):
    when: Annotated[dict[Name, Value], Field(max_length=64)]
    allow: Allowance


def subject_read(header: str) -> Subject:
    if len(header) > MAX_HEADER_LENGTH:
        raise Invalid(FIELD, f"The header is longer than {MAX_HEADER_LENGTH} characters.")
    if not header or not header.isascii():  # The web server empties a header that is not ASCII.
        raise Invalid(FIELD, r"The header is empty, or holds characters outside ASCII. Write ë as \u00eb.")
    try:
        return Subject.parse(from_json(header))
    except ValueError as error:
        raise Invalid(FIELD, f'Expected JSON such as {{"id": "u-1"}}: {error}') from None
    except Invalid as error:
        raise Invalid(FIELD, error.detail) from None


def rules_allow(rules: list[Json], subject: Subject, kind: str, name: str) -> bool:
    return not rules or any(
        matches(rule["allow"].get(kind), name) for rule in rules if _applies(rule["when"], subject.attributes)
    )


def _applies(when: Json, attributes: Json) -> bool:
    def has(held: object, wanted: object) -> bool:
        values = held if isinstance(held, list) else [held]
        return any(
            value == wanted and isinstance(value, bool) == isinstance(wanted, bool) for value in values
        )

    return all(has(attributes.get(attribute), wanted) for attribute, wanted in when.items())
