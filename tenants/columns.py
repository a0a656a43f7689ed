"""Column types. They are the one boundary where text that PostgreSQL refuses is cleaned."""

import re
from typing import TYPE_CHECKING, Any

from django.contrib.postgres import fields
from django.db import models
from django.db.models.lookups import IContains, Lookup
from psycopg.types.json import set_json_loads
from pydantic_core import from_json, to_json

if TYPE_CHECKING:
    TextField = models.TextField[Any, Any]
    Field = models.Field[Any, Any]
    DecimalField = models.DecimalField[Any, Any]
    ArrayField = fields.ArrayField[Any, Any]
else:
    TextField, Field, DecimalField = models.TextField, models.Field, models.DecimalField
    ArrayField = fields.ArrayField

set_json_loads(from_json)

# Matches every escape, so that the six plain characters \u0000 are left as they are.
_ESCAPE = re.compile(r"\\(?:(u0000)|.)")


def mended(value: Any) -> Any:
    """For what Python's own JSON and YAML parsers give: an escape there can be half of a surrogate pair."""
    if isinstance(value, dict):
        return {mended(key): mended(item) for key, item in value.items()}
    if isinstance(value, list):
        return [mended(item) for item in value]
    if isinstance(value, str) and not value.isascii():
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return value


def without_nul(text: str) -> str:
    return text.replace("\0", "\ufffd")


class Text(TextField):
    def get_prep_value(self, value: Any) -> Any:
        return None if value is None else without_nul(str(value))


@Text.register_lookup
class _IContains(IContains):
    """Django hands a search text to the database as it came, so without this it would not be cleaned."""

    prepare_rhs = True


@Text.register_lookup
class _LikeAny(Lookup):
    """A list of LIKE patterns. PostgreSQL refuses a long one as a single regular expression."""

    lookup_name = "like_any"
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        column, parameters = self.process_lhs(compiler, connection)
        return f"{column} LIKE ANY(%s::text[])", [*parameters, [without_nul(each) for each in self.rhs]]


class Id(Text):
    """Sorts bytewise in any database locale, so ULIDs sort by time and need no second index."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"db_collation": "C", **options})

    def db_type(self, connection: Any) -> str:
        return "character varying"


class Document(Field):
    """JSON kept as written. jsonb would reorder keys, and models read tool schemas in order."""

    empty_strings_allowed = False

    def db_type(self, connection: Any) -> str:
        return "json"

    def get_prep_value(self, value: Any) -> str | None:
        if value is None:
            return None
        text = to_json(value, inf_nan_mode="strings").decode()
        return _ESCAPE.sub(lambda m: r"\ufffd" if m[1] else m[0], text) if r"\u0000" in text else text


class Euros(DecimalField):
    def __init__(self, **options: Any) -> None:
        super().__init__(**{"max_digits": 24, "decimal_places": 12, **options})


class Texts(ArrayField):
    def __init__(self, **options: Any) -> None:
        super().__init__(**{"base_field": Text(), "default": list, **options})

    def get_prep_value(self, value: Any) -> Any:
        return value and [self.base_field.get_prep_value(item) for item in value]
