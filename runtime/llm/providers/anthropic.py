"""Anthropic's Messages API."""

from contextlib import suppress

from pydantic_core import from_json

from runtime.llm.providers.shapes import (
    assistant,
    counted,
    native_blocks,
    nested,
    tool_call,
    with_parameters,
)
from runtime.llm.types import Connection, Message, Request, Usage
from tenants.schemas import Json

BASE_URL = "https://api.anthropic.com/v1"
PATH = "/messages"
# The API requires a limit. Thinking counts against it, so it is roomy.
DEFAULT_MAX_TOKENS = 8192
_STOPS = {"max_tokens": "length", "model_context_window_exceeded": "length", "refusal": "refusal"}


def headers(connection: Connection) -> dict[str, str]:
    key = {"x-api-key": connection.api_key} if connection.api_key else {}
    return {"anthropic-version": "2023-06-01", **key}


def body(connection: Connection, request: Request) -> Json:
    schema = request.schema and {"type": "json_schema", "schema": request.schema}
    essential: Json = {
        "system": request.system or None,
        "messages": _turns(request.messages, connection),
        "output_config": nested(connection, "output_config", schema or None),
    }
    tools = [
        {"name": tool["name"], "description": tool["description"], "input_schema": tool["parameters"]}
        for tool in request.tools
    ]
    tooling: Json = {"tools": tools} if tools else {"tool_choice": None}
    return with_parameters(connection, {"max_tokens": DEFAULT_MAX_TOKENS}, essential | tooling)


def _turns(messages: list[Message], connection: Connection) -> list[Json]:
    """Neighbours of one role are joined, since all results of a round must come in one user message."""
    turns: list[Json] = []
    for message in messages:
        role = "assistant" if message["role"] == "assistant" else "user"
        blocks = native_blocks(message, connection) or _blocks(message)
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        elif blocks:
            turns.append({"role": role, "content": list(blocks)})
    return turns


def _blocks(message: Message) -> list[Json]:
    text = message.get("content") or ""
    if message["role"] == "tool":
        result = {"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": text}
        return [result | {"is_error": True} if message.get("is_error") else result]
    said = [{"type": "text", "text": text}] if text.strip() else []
    return said + [
        {"type": "tool_use", "id": call["id"], "name": call["function"]["name"], "input": _input(call)}
        for call in message.get("tool_calls") or ()
    ]


def _input(call: Json) -> Json:
    """Another model of a router may have written arguments that are no object."""
    with suppress(ValueError):
        if isinstance(arguments := from_json(call["function"]["arguments"]), dict):
            return arguments
    return {}


def message(data: Json, model: str) -> tuple[Message, str]:
    blocks, stop = data["content"], data.get("stop_reason")
    if stop == "pause_turn" or not isinstance(blocks, list):
        raise ValueError("No finished answer")
    text = "".join(block["text"] for block in blocks if block["type"] == "text")
    calls = [tool_call(b["id"], b["name"], b["input"]) for b in blocks if b["type"] == "tool_use"]
    thought = any(block["type"] in ("thinking", "redacted_thinking") for block in blocks)
    reply = assistant(text, calls, {"model": model, "blocks": blocks} if thought else None)
    return reply, _STOPS.get(stop or "", "tool_calls" if calls else "stop")


def usage(data: Json) -> Usage | None:
    """Here `input_tokens` leaves out what was read from the cache or written to it."""
    used = data.get("usage") or {}
    if (fresh := used.get("input_tokens")) is None:
        return None
    cached, written = used.get("cache_read_input_tokens") or 0, used.get("cache_creation_input_tokens") or 0
    return counted(fresh + cached + written, used.get("output_tokens"), cached, written)
