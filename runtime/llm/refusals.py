"""Reads a provider's error: what it says, and whether waiting can cure it."""

import re
from dataclasses import dataclass
from typing import Any

from runtime.llm.retries import ATTEMPTS, MAX_WAIT_SECONDS, THROTTLED_ATTEMPTS
from tenants.outbound import Answer
from tenants.schemas import Json
from tenants.waits import retry_after

MAX_MESSAGE = 500
_NO_MONEY = re.compile(
    r"insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_(exceeded|reached)|billing_error"
    r"|credit balance is too low|specified (workspace )?API usage limits"
)


@dataclass(frozen=True, slots=True)
class Setback:
    """`attempts` is how often a call that keeps meeting this is made in all."""

    reason: str
    attempts: int = 1
    fatal: bool = False
    wait: float | None = None


def error_in(data: Any) -> Json | None:
    """Gemini wraps its error in a list, and OpenRouter sends one with status 200, also inside a choice."""
    if isinstance(data, list) and data:
        data = data[0]
    if not isinstance(data, dict):
        return None
    if error := data.get("error"):
        return error if isinstance(error, dict) else {"message": error}
    return error_in(data.get("choices"))


def status_of(answer: Answer, error: Json | None) -> int:
    if not answer.ok or error is None:
        return answer.status
    code = error.get("code")
    return code if isinstance(code, int) and code >= 400 else 429 if code == "rate_limit_exceeded" else 502


def setback(answer: Answer, error: Json | None) -> Setback:
    status, wait = status_of(answer, error), retry_after(answer.headers)
    said = " ".join(str((error or {}).get("message") or answer.text)[:MAX_MESSAGE].split())
    reason = f"answered {status}: {said}" if said else f"answered {status}"
    if status == 402 or _NO_MONEY.search(str(error)):
        return Setback(f"has no quota left; it {reason}", fatal=True)
    if wait is not None and wait > MAX_WAIT_SECONDS:
        return Setback(f"asks for a wait of {wait:.0f} seconds; it {reason}", fatal=True)
    return Setback(reason, _attempts(status, answer), fatal=status in (401, 404), wait=wait)


def _attempts(status: int, answer: Answer) -> int:
    advice = answer.headers.get("x-should-retry")
    if advice == "false":
        return 1
    if status == 429:
        return THROTTLED_ATTEMPTS
    return ATTEMPTS if status in (408, 409) or status >= 500 or advice == "true" else 1
