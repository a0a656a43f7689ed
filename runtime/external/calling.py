"""One turn of an external agent. It runs its own tools, so a call that may have started is never repeated."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from time import perf_counter
from typing import Any
from urllib.parse import urlsplit
from uuid import NAMESPACE_URL, uuid5

from django.conf import settings
from pydantic_core import to_json

from runtime.external.reading import read
from runtime.external.schemas import Endpoint
from runtime.llm import retries
from runtime.llm.providers import openai
from runtime.llm.types import Message, Usage
from runtime.placeholders import fill_json, fill_url
from tenants import outbound
from tenants.redaction import MASK, header_secrets
from tenants.schemas import Json
from tenants.waits import retry_after

MAX_SHOWN = 20_000


@dataclass(frozen=True, slots=True)
class ExternalAnswer:
    """`tool_calls` is None when the endpoint does not report them."""

    text: str
    tool_calls: list[Json] | None
    usage: Usage | None
    seconds: float
    exchange: Json


class ExternalError(Exception):
    """`agents_fault` is false when the failure says nothing about the agent itself."""

    def __init__(self, reason: str, agents_fault: bool, exchange: Json) -> None:
        super().__init__(reason)
        self.reason, self.agents_fault, self.exchange = reason, agents_fault, exchange


async def ask(
    endpoint: Endpoint,
    credentials: Json,
    *,
    messages: list[Message],
    thread_id: str,
    variables: Json,
    traceparent: str | None,
    check: Callable[[], None],
) -> ExternalAnswer:
    """`messages` is the conversation so far, ending in the user's new message."""
    private = _private_headers(credentials)
    public = outbound.JSON_HEADERS | ({"traceparent": traceparent} if traceparent else {})
    request = _request(endpoint, _values(endpoint, messages, thread_id, variables))
    request["headers"] = outbound.with_defaults(dict.fromkeys(private, MASK), public)
    answer, seconds = await _deliver(
        request, outbound.with_defaults(private, public), header_secrets(private), check
    )
    exchange = {"request": request, "response": {"status": answer.status, "body": answer.text[:MAX_SHOWN]}}
    if not answer.ok:
        reason = f"The agent answered {answer.status}: {' '.join(answer.text[:300].split())}"
        # A gateway's 502 or 503 means that the agent was not there to ask.
        own = answer.status >= 500 and answer.status not in (502, 503)
        raise ExternalError(reason.removesuffix(": "), own, exchange)
    try:
        return ExternalAnswer(*read(endpoint, answer.text), seconds, exchange)
    except ValueError as error:
        raise ExternalError(f"The agent's answer is unreadable: {error}", True, exchange) from None


def _private_headers(credentials: Json) -> dict[str, str]:
    bearer = {"Authorization": f"Bearer {key}"} if (key := credentials.get("api_key")) else {}
    return outbound.with_defaults(credentials.get("headers") or {}, bearer)


def _values(endpoint: Endpoint, messages: list[Message], thread_id: str, variables: Json) -> Json:
    declared = (endpoint.variables or {}).get("properties", {})
    spoken = [
        message for message in messages if message["role"] != "tool" and message.get("content") is not None
    ]
    return {name: variables.get(name) for name in declared} | {
        "input": messages[-1]["content"],
        "messages": [{"role": message["role"], "content": message["content"]} for message in spoken],
        "thread_id": thread_id,
        "thread_uuid": str(uuid5(NAMESPACE_URL, thread_id)),
    }


def _request(endpoint: Endpoint, values: Json) -> Json:
    body: Any = fill_json(endpoint.request, values)
    try:
        url = fill_url(endpoint.url, values)
    except ValueError as error:
        raise ExternalError(str(error), False, {"request": None, "response": None}) from None
    if endpoint.protocol == "openai":
        body = {"model": endpoint.model or "agent", "messages": values["messages"]} | (body or {})
        if (parts := urlsplit(url)).path.rstrip("/").endswith("/v1"):
            url = parts._replace(path=parts.path.rstrip("/") + openai.PATH).geturl()
    return {"method": "POST", "url": url, "body": body}


async def _deliver(
    request: Json, headers: dict[str, str], secrets: list[str], check: Callable[[], None]
) -> tuple[outbound.Answer, float]:
    body, attempts = to_json(request["body"]), count(1)
    while True:
        attempt, began, wait = next(attempts), perf_counter(), None
        try:
            answer = await outbound.send(
                "POST",
                request["url"],
                body=body,
                headers=headers,
                timeout=settings.MODEL_TIMEOUT,
                secrets=secrets,
            )
        except outbound.OutboundError as error:
            if error.started or not error.retryable or attempt >= retries.ATTEMPTS:
                own = error.started and not error.retryable
                raise ExternalError(error.reason, own, {"request": request, "response": None}) from None
        else:
            wait = retry_after(answer.headers) if answer.status == 429 else None
            lasting = attempt >= retries.THROTTLED_ATTEMPTS or (wait or 0) > retries.MAX_WAIT_SECONDS
            if answer.status != 429 or lasting:
                return answer, perf_counter() - began
        await retries.wait_out(retries.back_off(attempt, wait), check)
