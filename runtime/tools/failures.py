"""Tells a tool result that plainly is an error from one that merely mentions one."""

import re

from pydantic_core import from_json, to_json

from tenants.schemas import Json

MAX_REASON = 500

_ERROR_TEXT = re.compile(
    r"\s*(?:[\w.]{0,60}(?:error|exception)\s{0,3}:|error\s{0,3}(?:$|\d{3}\b|- )"
    r"|error (?:executing|calling|invoking|while)\b|traceback \(most recent call last\)"
    r"|an error occurred while\b|mcp error -?\d|fout(?:melding)?\s{0,3}:|\{'error': ['\"]\w)",
    re.IGNORECASE,
)
_NO_ERROR = re.compile(r"\s*(?:error|fout\w*)\s*:\s*(?:none|null|false|geen|0)\s*(?:$|[,;\n])", re.IGNORECASE)
_OBJECT = re.compile(r"\s*\{")
_REASONS = ("error", "errors", "error_message", "errorMessage", "message")
_GRAPHQL = {"errors", "data", "extensions"}


def failure(content: str) -> str | None:
    """The error that `content` reports, if it is one."""
    if _ERROR_TEXT.match(content) and not _NO_ERROR.match(content):
        return content.strip()[:MAX_REASON]
    return _reported(content) if _OBJECT.match(content) and _is_worth_parsing(content) else None


def _is_worth_parsing(content: str) -> bool:
    if '"error' in content or '"isError"' in content:
        return True
    return "false" in content and ('"success"' in content or '"ok"' in content)


def _reported(content: str) -> str | None:
    try:
        result = from_json(content)
    except ValueError:
        return None
    said = next(filter(None, map(result.get, _REASONS)), None)
    if not _has_failed(result, said):
        return None
    said = said[0] if isinstance(said, list) else said
    said = said.get("message") if isinstance(said, dict) else said
    return (said if said and isinstance(said, str) else to_json(result).decode())[:MAX_REASON]


def _has_failed(result: Json, said: object) -> bool:
    """A bare `"status": "error"` may be that of the job or the device that was looked up."""
    return bool(
        result.get("error")
        or result.get("isError") is True
        or any(result.get(flag) is False for flag in ("success", "ok"))
        or (result.get("status") == "error" and said)
        or (result.get("errors") and not result.get("data") and result.keys() <= _GRAPHQL)
    )
