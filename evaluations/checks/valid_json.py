import json
from typing import Literal

from django.utils.translation import gettext as _
from django.utils.translation.trans_null import gettext_noop
from pydantic import Field, field_validator

from evaluations.checks.base import PASSED, Check, Observed, Verdict, errored, failed
from runtime.json_schemas import Undecidable, mismatch, schema_check
from tenants.schemas import Json


class ValidJson(Check):
    """The whole answer is JSON, and fits `schema` if there is one."""

    label = gettext_noop("Valid JSON")
    kind: Literal["valid_json"]
    json_schema: Json | None = Field(None, alias="schema", title=gettext_noop("JSON Schema"))

    @field_validator("json_schema")
    @classmethod
    def _usable(cls, schema: Json | None) -> Json | None:
        if schema is not None:
            schema_check(schema)
            _need_a_keyword(schema)
        return schema

    def grade(self, observed: Observed) -> Verdict:
        try:
            value = json.loads(observed.output_text, parse_constant=_refuse)
            problem = None if self.json_schema is None else mismatch(self.json_schema, value)
        except Undecidable as error:
            return errored(str(error))
        except RecursionError:
            return errored("The answer is nested too deeply to read")
        except ValueError as error:
            return failed(f"The answer is not JSON: {error}")
        return failed(f"The answer does not fit the schema: {problem}") if problem else PASSED


def _need_a_keyword(schema: Json) -> None:
    """An unknown keyword is ignored, so an example of the answer in a schema's place accepts any JSON."""
    from jsonschema import Draft7Validator, Draft202012Validator

    if schema and schema.keys().isdisjoint(Draft7Validator.VALIDATORS | Draft202012Validator.VALIDATORS):
        raise ValueError(_("Any JSON fits this schema. Use keywords such as type, properties and required"))


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not a JSON value")
