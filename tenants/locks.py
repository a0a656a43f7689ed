from django.db import connection


def lock(*name: str) -> None:
    """Hold a named lock until the transaction ends, for things that have no row to lock."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [repr(name)])
