"""One call to a model: a slot, the request, retries, and a reply that can be relied on."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from time import perf_counter
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from pydantic_core import from_json, to_json

from runtime.llm.gate import gate_for
from runtime.llm.providers import PROVIDERS
from runtime.llm.providers.shapes import UNREADABLE, assistant
from runtime.llm.refusals import Setback, error_in, setback, status_of
from runtime.llm.retries import ATTEMPTS, back_off, wait_out
from runtime.llm.types import Connection, ModelError, Reply, Request
from tenants import outbound
from tenants.redaction import header_secrets


@dataclass(slots=True)
class _Attempt:
    outcome: Reply | Setback
    status: int | None = None


async def complete(
    connection: Connection, request: Request, *, flow: str, check: Callable[[], None] = lambda: None
) -> Reply:
    """Calls with the same `flow` (a run, say) share one place in the queue for the model.

    `check` runs before and between attempts, and raises to give up on a call that is no longer wanted.
    """
    body = to_json(PROVIDERS[connection.provider].body(connection, request))
    # Each kind of setback has its own allowance, so that being throttled does not use up that for failures.
    met: Counter[int] = Counter()
    while isinstance(outcome := await _in_turn(connection, body, flow, check), Setback):
        met[outcome.attempts] += 1
        attempt = met.total()
        if met[outcome.attempts] >= outcome.attempts:
            tried = f" (tried {attempt} times)" if attempt > 1 else ""
            raise ModelError(f"Model {connection.name} {outcome.reason}{tried}", fatal=outcome.fatal)
        await wait_out(back_off(attempt, outcome.wait), check)
    return outcome


async def _in_turn(
    connection: Connection, body: bytes, flow: str, check: Callable[[], None]
) -> Reply | Setback:
    gate, status = gate_for(connection.id, connection.max_concurrency), None
    ticket = await gate.enter(flow)
    try:
        check()
        attempt = await _attempt(connection, body)
        status = attempt.status
        return attempt.outcome
    finally:
        gate.leave(ticket, status)


async def _attempt(connection: Connection, body: bytes) -> _Attempt:
    began = perf_counter()
    try:
        answer = await _post(connection, body)
    except outbound.OutboundError as error:
        if error.retryable:
            return _Attempt(Setback(f"gave no answer. {error}", ATTEMPTS))
        reason = f"Model {connection.name} gave no answer. {error}"
        raise ModelError(reason, fatal=not error.started, spent=error.started) from None
    seconds, data = perf_counter() - began, _json(answer)
    problem = error_in(data)
    if answer.ok and problem is None:
        return _Attempt(_reply(connection, answer, data, seconds), 200)
    if problem and problem.get("code") == "content_filter":
        return _Attempt(Reply(assistant("", []), "content_filter", None, seconds))
    return _Attempt(setback(answer, problem), status_of(answer, problem))


async def _post(connection: Connection, body: bytes) -> outbound.Answer:
    provider = PROVIDERS[connection.provider]
    return await outbound.send(
        "POST",
        _address(connection.base_url or provider.BASE_URL, provider.PATH),
        body=body,
        headers=outbound.JSON_HEADERS | provider.headers(connection),
        timeout=settings.MODEL_TIMEOUT,
        trusted=connection.trusted,
        secrets=header_secrets({"key": connection.api_key or ""}),
    )


@lru_cache(maxsize=256)
def _address(base_url: str, path: str) -> str:
    """Keeps the query (Azure's api-version), and takes a bare host or the full address as well."""
    parts = urlsplit(base_url)
    base = parts.path.rstrip("/").removesuffix(path)
    if path == "/messages" and not base.endswith("/v1"):
        base += "/v1"  # Anthropic's own clients take a base URL without it.
    return parts._replace(path=base + path).geturl()


def _json(answer: outbound.Answer) -> Any:
    try:
        return from_json(answer.body)
    except ValueError:
        return None


def _reply(connection: Connection, answer: outbound.Answer, data: Any, seconds: float) -> Reply:
    provider, usage = PROVIDERS[connection.provider], None
    try:
        usage = provider.usage(data)
        message, stop = provider.message(data, connection.id)
    except UNREADABLE:
        reason = f"Model {connection.name} sent an unreadable answer: {answer.text[:200]!r}"
        raise ModelError(reason, usage=usage) from None
    return Reply(message, stop, usage, seconds)
