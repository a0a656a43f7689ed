"""OpenAI's Responses API."""

from runtime.llm.providers import openai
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

BASE_URL = openai.BASE_URL
PATH = "/responses"
headers = openai.headers


def body(connection: Connection, request: Request) -> Json:
    schema = request.schema and {"type": "json_schema", "name": "answer", "schema": request.schema}
    essential: Json = {
        "instructions": request.system or None,
        "input": [item for message in request.messages for item in _items(message, connection)],
        "text": nested(connection, "text", schema | {"strict": True} if schema else None),
    }
    if request.tools:
        # Strict is the default here, and would make every optional argument required.
        essential["tools"] = [{"type": "function", "strict": False, **tool} for tool in request.tools]
    return with_parameters(connection, {}, essential)


def _items(message: Message, connection: Connection) -> list[Json]:
    if message["role"] == "tool":
        return [
            {"type": "function_call_output", "call_id": message["tool_call_id"], "output": message["content"]}
        ]
    if blocks := native_blocks(message, connection):
        return list(blocks)
    calls = [
        {"type": "function_call", "call_id": call["id"], **call["function"]}
        for call in message.get("tool_calls") or ()
    ]
    said = {"role": message["role"], "content": message.get("content") or ""}
    return [said, *calls] if said["content"] or not calls else calls


def message(data: Json, model: str) -> tuple[Message, str]:
    output, status = data["output"], data.get("status", "completed")
    if status not in ("completed", "incomplete") or not isinstance(output, list):
        raise ValueError("No answer")
    parts = _answer_parts(output)
    text = "".join(part["refusal" if part["type"] == "refusal" else "text"] for part in parts)
    calls = [
        tool_call(item["call_id"], item["name"], item.get("arguments"))
        for item in output
        if item["type"] == "function_call"
    ]
    reasoned = calls and any(item["type"] == "reasoning" for item in output)
    reply = assistant(text, calls, {"model": model, "blocks": output} if reasoned else None)
    if status == "incomplete":
        filtered = (data.get("incomplete_details") or {}).get("reason") == "content_filter"
        return reply, "content_filter" if filtered else "length"
    refused = any(part["type"] == "refusal" for part in parts)
    return reply, "refusal" if refused else "tool_calls" if calls else "stop"


def _answer_parts(output: list[Json]) -> list[Json]:
    messages = [item for item in output if item["type"] == "message"]
    final = [item for item in messages if item.get("phase") != "commentary"]
    return [part for item in final or messages for part in item["content"]]


def usage(data: Json) -> Usage | None:
    used = data.get("usage") or {}
    details = used.get("input_tokens_details") or {}
    cached, written = details.get("cached_tokens"), details.get("cache_write_tokens")
    return counted(used.get("input_tokens"), used.get("output_tokens"), cached, written)
