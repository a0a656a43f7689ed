"""Finds the answer and the tool calls in whatever an external agent sends back.

A body that does not hold what the endpoint says it does raises ValueError, with the reason.
"""

from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from runtime.external.paths import value_at
from runtime.external.schemas import Endpoint
from runtime.llm.providers import openai
from runtime.llm.providers.shapes import UNREADABLE
from runtime.llm.types import Usage
from runtime.placeholders import as_text
from runtime.tools.failures import MAX_REASON, failure
from tenants.schemas import Json

_USER, _ASSISTANT = ("user", "human"), ("assistant", "ai")


def read(endpoint: Endpoint, body: str) -> tuple[str, list[Json] | None, Usage | None]:
    if endpoint.protocol == "http" and not (endpoint.answer_path or endpoint.tool_calls_path):
        return body, None, None
    try:
        data = from_json(body, allow_inf_nan=False)
    except ValueError:
        raise ValueError("it is not JSON") from None
    return _text(endpoint, data), _tool_calls(endpoint, data), _usage(data)


def _text(endpoint: Endpoint, data: Any) -> str:
    if endpoint.protocol == "openai" and not endpoint.answer_path:
        return _completion(data)["content"] or ""
    found = value_at(endpoint.answer_path or "@", data)
    if found is None:
        raise ValueError(f"there is nothing at answer_path {endpoint.answer_path}")
    return _content(found)


def _completion(data: Any) -> Json:
    try:
        return openai.message(data, "")[0]
    except UNREADABLE:
        raise ValueError("it is not a chat completion") from None


def _content(found: Any) -> str:
    with suppress(*UNREADABLE):
        if text := openai.text_of(found):
            return text
    return as_text(found)


def _usage(data: Any) -> Usage | None:
    with suppress(*UNREADABLE):
        return openai.usage(data)
    return None


def _tool_calls(endpoint: Endpoint, data: Any) -> list[Json] | None:
    """None is unknown. A path that finds nothing is unknown too: a typing error must not pass a check."""
    if endpoint.tool_calls_path:
        found = value_at(endpoint.tool_calls_path, data)
    else:
        found = _completion(data).get("tool_calls", []) if endpoint.reports_tool_calls else None
    try:
        return None if found is None else _listed(found)
    except UNREADABLE:
        raise ValueError("tool_calls_path gives no list of tool calls or of messages") from None


def _listed(items: Any) -> list[Json]:
    if not isinstance(items, list):
        raise TypeError("Not a list")
    if not any(_role(item) in (*_USER, *_ASSISTANT) for item in items):
        return [_call(item) for item in items]
    asked = [index for index, item in enumerate(items) if _role(item) in _USER]
    return _in_messages(items[asked[-1] if asked else 0 :])


def _role(item: Any) -> Any:
    return item.get("role") or item.get("type") if isinstance(item, dict) else None


def _in_messages(messages: list[Json]) -> list[Json]:
    calls, by_id = [], {}
    for message in messages:
        for item in message.get("tool_calls") or ():
            calls.append(_call(item))
            by_id[item.get("id")] = calls[-1]
        if _role(message) == "tool" and (call := by_id.get(message.get("tool_call_id"))):
            text = _content(message.get("content"))
            flagged = message.get("status") == "error" or message.get("is_error")
            call["error"] = _error(text or True) if flagged else failure(text)
    return calls


def _call(item: Any) -> Json:
    if isinstance(item, str):
        item = {"name": item}
    call = item.get("function") or item
    name = _first(call, "name", "tool_name", "toolName", "tool")
    if not isinstance(name, str):
        raise TypeError("A tool call has no name")
    arguments = _first(call, "arguments", "args", "input") or {}
    with suppress(ValueError):
        arguments = from_json(arguments, allow_inf_nan=False) if isinstance(arguments, str) else arguments
    return {"name": name, "arguments": arguments, "error": _error(item.get("error"))}


def _first(call: Json, *names: str) -> Any:
    return next((call[name] for name in names if name in call), None)


def _error(reported: Any) -> str | None:
    if reported is True:
        return "The tool reported an error"
    return as_text(reported)[:MAX_REASON] if reported else None
