"""Tells a tool result that plainly is an error from one that merely mentions one."""

import re

from pydantic_core import from_json, to_json

MAX_REASON = 500

_ERROR_TEXT = re.compile(
    r"\s*(?:[\w.]{0,60}(?:error|exception)\s{0,3}:|error\s{0,3}(?:$|\d{3}\b|- )"
    r"|error (?:executing|calling|invoking|while)\b|traceback \(most recent call last\))",
    re.IGNORECASE,
)
_NO_ERROR = re.compile(r"\s*error\s*:\s*(?:none|null|false|0)\s*(?:$|[,;\n])", re.IGNORECASE)
_OBJECT = re.compile(r"\s*\{")


def failure(content: str) -> str | None:
    """The error that `content` reports, if it is one."""
    if _ERROR_TEXT.match(content) and not _NO_ERROR.match(content):
        return content.strip()[:MAX_REASON]
    if _OBJECT.match(content) and ('"error"' in content or '"isError"' in content):
        return _reported(content)
    return None


def _reported(content: str) -> str | None:
    try:
        result = from_json(content)
    except ValueError:
        return None
    error = result.get("error")
    if not error and result.get("isError") is not True:
        return None
    if isinstance(error, dict) and error.get("message"):
        error = error["message"]
    return (error if error and isinstance(error, str) else to_json(result).decode())[:MAX_REASON]
