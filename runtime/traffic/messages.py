"""Messages as other systems write them, read into the Chat Completions shape.

Every SDK spells the same three parts differently: text, a tool call and a tool result. A part is
recognised by its own type, so one reader serves imports and every tracing dialect.
"""

from typing import Any

from pydantic_core import from_json

from runtime.llm.types import Message
from runtime.placeholders import as_text
from runtime.tools.failures import failure
from tenants.schemas import Json

ROLES = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "model": "assistant",
    "tool": "tool",
    "function": "tool",
}
CALLS = {"tool_call", "tool-call", "tool_use", "server_tool_use", "mcp_tool_use", "function_call"}
RESULTS = {"tool_call_response", "tool-result", "tool_result", "function_response"}
# Gemini's and Bedrock's parts have no `type`: their one key says what they are.
KEYED = {
    "function_call": "tool_call",
    "functionCall": "tool_call",
    "toolUse": "tool_call",
    "function_response": "tool_result",
    "functionResponse": "tool_result",
    "toolResult": "tool_result",
    "reasoningContent": "reasoning",
}
THOUGHTS = {"reasoning", "thinking", "redacted_thinking"}
TEXTS = {"text", "input_text", "output_text", "refusal"}
NO_ERROR = {"false", "no", "0", "none", "null"}  # As a flag reads that went through a table.


def first(source: Json, *keys: str) -> Any:
    for key in keys:
        if (value := source.get(key)) is not None and value != "":
            return value
    return None


def parsed(value: Any) -> Any:
    """Text that holds JSON, as far as it goes: exporters cut long attributes off."""
    if not isinstance(value, str) or not value.startswith(("{", "[")):
        return value
    try:
        return from_json(value, allow_partial="trailing-strings") or value
    except ValueError:
        return value


def objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def object_or_empty(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def said(role: str, content: Any) -> list[Message]:
    return [{"role": role, "content": as_text(content)}] if content else []


def call(call_id: Any, name: Any, arguments: Any) -> Json:
    function = {"name": as_text(name), "arguments": as_text(arguments) or "{}"}
    return {"id": as_text(call_id), "type": "function", "function": function}


def result(call_id: Any, content: Any, flagged: bool) -> Message:
    text = as_text(content)
    failed = flagged or failure(text) is not None
    return {"role": "tool", "tool_call_id": as_text(call_id), "content": text, "is_error": failed}


def role_of(raw: Json) -> str | None:
    return ROLES.get(as_text(raw.get("role")).strip().lower())


def messages_read(raw: Any, default_role: str = "user") -> list[Message]:
    return [message for item in objects(raw) for message in message_read(item, default_role)]


def message_read(raw: Json, default_role: str = "user") -> list[Message]:
    """Several messages can come out, since some SDKs put tool results inside a user message."""
    role = role_of(raw) or default_role
    content = first(raw, "content", "parts", "refusal")
    texts, calls, results = _parts(content)
    if role == "tool":
        return results or [_result(raw, first(raw, "tool_call_id", "name"), content)]
    calls += [_call(item) for item in objects(raw.get("tool_calls") or [raw.get("function_call")])]
    if results and not texts and not calls:
        return results
    message: Message = {"role": role, "content": "\n".join(texts)}
    if calls and role == "assistant":
        message |= {"content": message["content"] or None, "tool_calls": calls}
    return [message, *results] if role == "assistant" else [*results, message]


def _parts(content: Any) -> tuple[list[str], list[Json], list[Message]]:
    if not isinstance(content, list):
        return [as_text(content)] if content is not None else [], [], []
    texts, calls, results = [], [], []
    for item in content:
        kind, part = _typed(item)
        if kind in CALLS:
            calls.append(_call(part))
        elif kind in RESULTS or kind.endswith("_tool_result"):  # Of a tool that the provider ran.
            call_id = first(part, "toolCallId", "tool_use_id", "toolUseId", "id", "name")
            results.append(_result(part, call_id, first(part, "response", "result", "output", "content")))
        elif kind in TEXTS:
            texts.append(as_text(first(part, "text", "content", "refusal")))
        elif kind not in THOUGHTS:
            texts.append(f"[{kind}]")  # Images, audio and files are named, not kept.
    return texts, calls, results


def _typed(part: Any) -> tuple[str, Json]:
    if not isinstance(part, dict):
        return "text", {"text": part}
    if "type" in part:
        return as_text(part["type"])[:40], part
    for key, kind in KEYED.items():
        if isinstance(part.get(key), dict):
            return kind, part[key]
    return "thinking" if part.get("thought") else "text" if "text" in part else "attachment", part


def _call(raw: Json) -> Json:
    function = object_or_empty(raw.get("function")) or raw
    name = first(function, "name", "toolName")
    return call(
        first(raw, "id", "toolCallId", "toolUseId") or name,
        name,
        first(function, "arguments", "input", "args"),
    )


def _result(raw: Json, call_id: Any, content: Any) -> Message:
    flag = first(raw, "is_error", "isError", "error")
    flagged = (bool(flag) and as_text(flag).strip().lower() not in NO_ERROR) or raw.get("status") == "error"
    if isinstance(content, dict) and content.keys() == {"type", "value"}:  # The AI SDK's envelope.
        flagged, content = flagged or as_text(content["type"]).startswith("error"), content["value"]
    if isinstance(content, dict) and as_text(content.get("type")).endswith("_tool_result_error"):
        flagged = True
    if isinstance(content, list) and content and all(_typed(item)[0] in TEXTS for item in objects(content)):
        content = "\n".join(_parts(content)[0]) if objects(content) else content
    if content is None and isinstance(raw.get("error"), str):
        content = raw["error"]
    return result(call_id, content, flagged)
