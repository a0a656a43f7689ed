"""A backup is one zip file: a `pg_dump` archive, and the secrets without which parts of it are unreadable."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from config import postgres
from config.home import SECRET_NAMES, OperationError, adopt_secret, data_dir, database_url, known_secret
from config.server.startup import secrets_fit

DUMP = "database.dump"


def backup(target: Path) -> None:
    if target.exists():
        raise OperationError(f"{target} exists already. Choose another name.")
    if not os.environ.get("DATABASE_URL") and not postgres.Server(data_dir()).data.exists():
        raise OperationError(f"There is no database in {data_dir()}. Set CORE_DATA_DIR or DATABASE_URL.")
    # The draft is private (0600), and gets its name only when it is whole.
    with (
        _explained(),
        postgres.reachable(),
        tempfile.NamedTemporaryFile(dir=target.parent, delete=False) as draft,
    ):
        try:
            with ZipFile(draft, "w") as archive:
                _write(archive)
            draft.flush()
            os.fsync(draft.fileno())
            Path(draft.name).rename(target)
        finally:
            Path(draft.name).unlink(missing_ok=True)


def restore(source: Path) -> None:
    with _explained(), _open(source) as archive, postgres.reachable():
        _require_empty_database()
        _adopt_secrets(archive)
        options = ["--single-transaction", "--no-owner", "--no-privileges"]
        with archive.open(DUMP) as dump, _client("pg_restore", options) as process:
            assert process.stdin
            # When pg_restore gives up early, its own message says why.
            with contextlib.suppress(BrokenPipeError):
                shutil.copyfileobj(dump, process.stdin)
        with psycopg.connect(database_url(), autocommit=True) as connection:
            connection.execute("ANALYZE")


def _write(archive: ZipFile) -> None:
    for name in SECRET_NAMES:
        if not (value := known_secret(name)):
            raise OperationError(f"Set CORE_{name.upper()} as it is on the servers. A backup needs it.")
        archive.writestr(name, value)
    with psycopg.connect(database_url()) as connection:
        if not secrets_fit(connection.cursor()):
            raise OperationError(
                "The database was last started with other secrets, so this backup could not open its "
                "credentials. Set CORE_SECRET_KEY and CORE_ENCRYPTION_KEY as they are on the servers."
            )
    with (
        archive.open(DUMP, "w", force_zip64=True) as dump,
        _client("pg_dump", ["--format=custom"]) as process,
    ):
        assert process.stdout
        shutil.copyfileobj(process.stdout, dump)


def _open(source: Path) -> ZipFile:
    with contextlib.suppress(BadZipFile):
        archive = ZipFile(source)
        if {DUMP, *SECRET_NAMES} <= set(archive.namelist()) and archive.testzip() is None:
            return archive
    raise OperationError(f"{source} is not a Trialcore backup, or it is damaged.")


def _adopt_secrets(archive: ZipFile) -> None:
    for name in SECRET_NAMES:
        value = archive.read(name).decode()
        if adopt_secret(name, value) != value:
            raise OperationError(
                f"The backup has another {name}. Unset CORE_{name.upper()} and use an empty CORE_DATA_DIR."
            )


def _require_empty_database() -> None:
    with psycopg.connect(database_url()) as connection:
        if connection.execute("SELECT 1 FROM pg_tables WHERE schemaname = current_schema()").fetchone():
            raise OperationError(
                "The database is not empty, and a restore never overwrites. "
                "Point CORE_DATA_DIR at a new folder, or DATABASE_URL at a new database."
            )


@contextlib.contextmanager
def _client(name: str, options: list[str]) -> Iterator[subprocess.Popen[bytes]]:
    # An outside server needs client programs that match its version and speak TLS, which the embedded do not.
    program = shutil.which(name) if os.environ.get("DATABASE_URL") else postgres.program(name)
    if not program:
        raise OperationError(f"With DATABASE_URL, {name} must be installed, in the server's version.")
    address = conninfo_to_dict(database_url())
    # Every user of the machine can read a command line.
    password = {"PGPASSWORD": str(address.pop("password"))} if "password" in address else {}
    command = [program, *options, "--no-password", "--dbname", make_conninfo("", **address)]
    process = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | password
    )
    try:
        yield process
    except BaseException:
        process.kill()
        raise
    finally:
        process.communicate()
    if process.returncode:
        raise OperationError(f"{name} failed, for the reason above.")


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (OSError, psycopg.OperationalError) as error:
        raise OperationError(str(error)) from error
