from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction


def lock(*name: str) -> None:
    """Hold a named lock until the transaction ends, for things that have no row to lock."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [repr(name)])


@contextmanager
def snapshot() -> Iterator[None]:
    """Read rows that change together as they all stood at one moment, unless a transaction is open."""
    if connection.in_atomic_block:
        yield
        return
    with transaction.atomic():
        with connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        yield
