"""Making and writing rows by the thousand, where the ORM's own ways cost more than the work itself."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from operator import itemgetter
from typing import Any, TypeVar

from django.db import connection, models
from django.db.models.base import ModelState
from pydantic_core import to_json

from tenants.columns import Document, Id, Text
from tenants.ids import new_id
from tenants.owned import Identified
from tenants.schemas import Json

Row = TypeVar("Row", bound=models.Model)


def unsaved(model: type[Row], /, **columns: Any) -> Row:
    """`model(**columns)` in a fifth of the time. A foreign key is given by its id."""
    fixed, makers = _defaults(model)
    row = model.__new__(model)
    row.__dict__ = values = fixed | columns
    if len(values) > len(fixed):
        raise TypeError(f"{model.__name__} has no column {columns.keys() - fixed.keys()}")
    for name in makers.keys() - columns.keys():
        values[name] = makers[name]()
    row._state = ModelState()
    return row


@cache
def _defaults(model: type[models.Model]) -> tuple[dict[str, Any], dict[str, Callable[[], Any]]]:
    fields = model._meta.concrete_fields
    makers = {
        field.attname: field.default for field in fields if field.has_default() and callable(field.default)
    }
    if issubclass(model, Identified):
        makers["id"] = partial(new_id, model.prefix)
    return {field.attname: field.get_default() for field in fields}, makers


def copy_in(rows: Sequence[models.Model]) -> None:
    """Insert new rows of one model through COPY, at a fraction of the CPU that `bulk_create` takes."""
    if not rows:
        return
    meta = rows[0]._meta
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field and not field.generated]
    read = itemgetter(*(field.attname for field in fields))
    prepared = [
        (index, field.get_prep_value)
        for index, field in enumerate(fields)
        if isinstance(getattr(field, "base_field", field), Text | Document) and not isinstance(field, Id)
    ]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    statement = f'COPY "{meta.db_table}" ({columns}) FROM STDIN'
    with connection.cursor() as cursor, connection.wrap_database_errors, cursor.copy(statement) as copy:
        for row in rows:
            values = list(read(row.__dict__))
            for index, prepare in prepared:
                values[index] = prepare(values[index])
            copy.write_row(values)
            row._state.adding = False


def update_all(model: type[models.Model], rows: Sequence[Json]) -> None:
    """One statement for many rows. Each has `id` and the same columns, with numbers or nulls."""
    if rows:
        table = f'"{model._meta.db_table}"'
        columns = ", ".join(f'"{name}" = new."{name}"' for name in rows[0] if name != "id")
        statement = f"""
            UPDATE {table} old SET {columns}
            FROM json_populate_recordset(NULL::{table}, %s) new WHERE old.id = new.id
        """
        with connection.cursor() as cursor:
            cursor.execute(statement, [to_json(rows).decode()])
