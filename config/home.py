"""Where an installation keeps its files. Free of Django, because the supervisor and the settings both ask."""

import contextlib
import hashlib
import os
import re
import secrets
import tempfile
from pathlib import Path
from urllib.parse import quote

from platformdirs import user_data_path

DATABASE_USER = "trialcore"
SECRET_NAMES = ("secret_key", "encryption_key")


class OperationError(Exception):
    """A command cannot go on. The message is for the person at the terminal."""


def data_dir() -> Path:
    path = Path(os.environ.get("CORE_DATA_DIR") or user_data_path("trialcore")).expanduser().resolve()
    with contextlib.suppress(OSError):
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (path.is_dir() and os.access(path, os.W_OK | os.X_OK)):
        raise OperationError(f"Cannot write in {path}. Set CORE_DATA_DIR to a folder of your own.")
    return path


def secret(name: str) -> str:
    """The value of `CORE_<NAME>`, or else one that is generated once for this data folder."""
    return known_secret(name) or adopt_secret(name, secrets.token_urlsafe(48))


def known_secret(name: str) -> str | None:
    if value := os.environ.get(f"CORE_{name.upper()}"):
        return value
    path = data_dir() / name
    return path.read_text().strip() if path.exists() else None


def adopt_secret(name: str, value: str) -> str:
    """Store `value` unless there is a secret of this name already, and return the one that holds."""
    if not known_secret(name):
        _create_once(data_dir() / name, value)
    return secret(name)


def _create_once(path: Path, text: str) -> None:
    # A hard link appears whole or not at all, so processes that start together agree on one value.
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(text)
        draft.flush()
        os.fsync(draft.fileno())
        with contextlib.suppress(FileExistsError):
            os.link(draft.name, path)


def database_url() -> str:
    url = os.environ.get("DATABASE_URL") or embedded_url(data_dir())
    if not url.startswith(("postgresql://", "postgres://")):
        raise OperationError("DATABASE_URL must look like postgresql://user:password@host/database.")
    return url


def embedded_url(home: Path) -> str:
    return f"postgresql://{DATABASE_USER}@{quote(str(socket_dir(home)), safe='')}/postgres"


def socket_dir(home: Path) -> Path:
    """The private folder of the embedded server's socket. Whoever can enter it owns the database."""
    path = home / "socket"
    # A socket's path holds about 100 bytes, and PostgreSQL reads commas and quotes in it as list syntax.
    if not re.fullmatch(r"[\w./ -]{1,85}", str(path), re.ASCII):
        path = Path("/tmp") / f"trialcore-{hashlib.sha256(bytes(home)).hexdigest()[:16]}"
    path.mkdir(mode=0o700, exist_ok=True)
    status = path.lstat()
    if status.st_uid != os.geteuid() or status.st_mode & 0o077:
        raise OperationError(
            f"{path} must belong to the user who runs Trialcore and be closed to others (0700)."
        )
    return path
