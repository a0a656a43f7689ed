"""A throw-away PostgreSQL. Tests really commit, since workers and servers use their own connections."""

import dj_database_url
import pytest
from django.conf import settings
from django.core.management import call_command
from django.db import connection, connections, transaction

from config import postgres

KEPT = {"auth_permission", "django_content_type", "django_migrations"}


@pytest.fixture(scope="session")
def django_db_setup(django_db_blocker):
    with postgres.temporary() as url:
        server = dj_database_url.parse(url)
        settings.DATABASES["default"].update(
            {k: server[k] for k in ("NAME", "USER", "PASSWORD", "HOST", "PORT")}
        )
        with django_db_blocker.unblock():
            call_command("migrate", verbosity=0)
        yield url
        connections.close_all()


@pytest.fixture
def database(django_db_setup, django_db_blocker):
    """The database's URL. Deleting the rows afterwards takes milliseconds; truncating, a second."""
    with django_db_blocker.unblock():
        yield django_db_setup
        rows_delete()


def tables():
    return sorted(set(connection.introspection.table_names()) - KEPT)


def rows_delete():
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica")
        # A server that was started on this database notes its secrets there.
        cursor.execute("COMMENT ON TABLE django_migrations IS NULL")
        cursor.execute(";".join(f'DELETE FROM "{table}"' for table in tables()))
