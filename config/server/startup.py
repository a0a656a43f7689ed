"""Loads Django and brings the database's tables up to date."""

import gc
import hashlib
import json
import logging
import os
from importlib import import_module
from pathlib import Path
from typing import Any

import django
from django.apps import apps
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import OperationalError, connection

from config.home import SECRET_NAMES, OperationError, secret

logger = logging.getLogger(__name__)

MIGRATION_LOCK = int.from_bytes(b"migrate")
PRELOADED = ("config.urls", "config.wsgi", "config.broker", "django_q.cluster", "aiohttp", "uvloop")


def prepare() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    try:
        django.setup()
    except ImproperlyConfigured as error:
        raise OperationError(str(error)) from error
    try:
        connection.ensure_connection()
    except OperationalError as error:
        raise OperationError(f"Cannot reach the database: {error}") from error
    try:
        _update_schema()
    finally:
        connection.close()


def load() -> None:
    """`prepare`, and import what every fork of this process would otherwise import and hold itself."""
    # At the default of 700, the collector takes a tenth of start-up and of a run's CPU time.
    gc.set_threshold(20_000)
    prepare()
    for module in PRELOADED:
        import_module(module)
    connection.close()
    # Frozen objects are skipped by the collector, which would write to their shared pages.
    gc.freeze()


def _update_schema() -> None:
    """`migrate` takes a second even with nothing to do, so a note in the database says what it last saw."""
    wanted = {"migrations": _migrations_digest(), "secrets": _secrets_digest()}
    with connection.cursor() as cursor:
        # Held until the connection closes. Processes that start together take turns.
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        found = _read_note(cursor)
        if found.get("migrations") != wanted["migrations"]:
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
        if not secrets_fit(cursor):
            logger.error(
                "This database was last used with other secrets, so stored credentials may be unreadable. "
                "Give every machine the same CORE_SECRET_KEY and CORE_ENCRYPTION_KEY."
            )
        if found != wanted:
            cursor.execute("COMMENT ON TABLE django_migrations IS %s", [json.dumps(wanted)])


def secrets_fit(cursor: Any) -> bool:
    """Whether these are the secrets that the database was last started with."""
    return _read_note(cursor).get("secrets") in (None, _secrets_digest())


def _read_note(cursor: Any) -> dict[str, str]:
    cursor.execute("SELECT obj_description(to_regclass('django_migrations'), 'pg_class')")
    return json.loads(cursor.fetchone()[0] or "{}")


def _migrations_digest() -> str:
    files = (
        file for app in apps.get_app_configs() for file in sorted(Path(app.path).glob("migrations/*.py"))
    )
    return _digest(*(file.read_text() for file in files))


def _secrets_digest() -> str:
    return _digest(*(secret(name) for name in SECRET_NAMES))


def _digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()
