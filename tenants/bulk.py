from collections.abc import Sequence
from operator import itemgetter

from django.db import connection, models

from tenants.columns import Document, Id, Text


def copy_in(rows: Sequence[models.Model]) -> None:
    """Insert new rows of one model through COPY, at a fraction of the CPU that `bulk_create` takes."""
    if not rows:
        return
    meta = rows[0]._meta
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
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
