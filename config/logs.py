"""Logs as one JSON object a line, without anything that a user or a model wrote."""

import json
import logging
import logging.config
import os
import re
import traceback
from datetime import UTC, datetime
from typing import Any

from config.home import OperationError

LEVELS = ("debug", "info", "warning", "error")
# Other libraries format request data straight into their messages, so of those we log only the place.
PLAIN_SPOKEN = {"config", "tenants", "runtime", "evaluations", "improvements", "django-q", "_granian"}
ID = re.compile(r"[a-z]+_[0-9A-Za-z]{26}")


def settings() -> dict[str, Any]:
    level = (os.environ.get("CORE_LOG_LEVEL") or "warning").lower()
    if level not in LEVELS:
        raise OperationError(f"CORE_LOG_LEVEL must be one of: {', '.join(LEVELS)}.")
    own = {name: {"level": level.upper()} for name in PLAIN_SPOKEN - {"django-q", "_granian"}}
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": {"()": "config.logs.Formatter"}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
        "root": {"handlers": ["stderr"], "level": "ERROR" if level == "error" else "WARNING"},
        "loggers": own | {"django": {"handlers": [], "level": "ERROR"}},
    }


def configure() -> None:
    logging.config.dictConfig(settings())


class Formatter(logging.Formatter):
    """Of a message's arguments only numbers and ids are kept; of an exception, its type and its frames.

    `extra={"fields": {...}}` adds values that the caller knows to be free of user text.
    """

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage() if _text_allowed() else _message(record),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[1]:
            entry["exceptions"] = _exceptions(record.exc_info[1], set())
        return json.dumps(entry, default=str)


def _text_allowed() -> bool:
    return os.environ.get("CORE_LOG_TEXT") == "1"


def _message(record: logging.LogRecord) -> str:
    if record.name.partition(".")[0] not in PLAIN_SPOKEN or not isinstance(record.msg, str):
        return f"{record.module}.{record.funcName}:{record.lineno}"
    template = record.msg.partition("\n")[0] if record.name == "_granian" else record.msg
    if record.args and isinstance(record.args, tuple):
        return template % tuple(map(_argument, record.args))
    return template


def _argument(value: object) -> object:
    if isinstance(value, int | float) or (isinstance(value, str) and ID.fullmatch(value)):
        return value
    return f"<{type(value).__name__}>"


def _exceptions(error: BaseException | None, seen: set[int]) -> list[dict[str, Any]]:
    """The exception, then those that it groups, then its causes."""
    if error is None or id(error) in seen:
        return []
    seen.add(id(error))
    frames = [
        f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}:{line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    entry = {"type": type(error).__name__, "frames": frames} | (
        {"text": str(error)} if _text_allowed() else {}
    )
    members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    related = [*members, error.__cause__ or error.__context__]
    return [entry, *(found for other in related for found in _exceptions(other, seen))]
