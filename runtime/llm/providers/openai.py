"""Chat Completions: OpenAI, Azure, Gemini, OpenRouter, vLLM, Ollama, llama.cpp."""

from typing import Any
from urllib.parse import urlsplit

from runtime.llm.providers.shapes import assistant, counted, native_blocks, tool_call, with_parameters
from runtime.llm.types import Connection, Message, Request, Usage
from tenants.schemas import Json

BASE_URL = "https://api.openai.com/v1"
PATH = "/chat/completions"
_REASONING = ("reasoning_content", "reasoning_details")


def headers(connection: Connection) -> dict[str, str]:
    if not (key := connection.api_key):
        return {}
    azure = (urlsplit(connection.base_url or "").hostname or "").endswith((".azure.com", ".azure-api.net"))
    entra_token = key.startswith("eyJ")
    return {"api-key": key} if azure and not entra_token else {"Authorization": f"Bearer {key}"}


def body(connection: Connection, request: Request) -> Json:
    messages = [{"role": "system", "content": request.system}] if request.system else []
    messages += [_sent(message, connection) for message in request.messages]
    optional: Json = {}
    if request.schema:
        schema = {"name": "answer", "strict": True, "schema": request.schema}
        optional["response_format"] = {"type": "json_schema", "json_schema": schema}
    tools = [{"type": "function", "function": tool} for tool in request.tools]
    # These two are refused without tools, and one model serves both an agent and a judge.
    tooling: Json = {"tools": tools} if tools else {"tool_choice": None, "parallel_tool_calls": None}
    return with_parameters(connection, optional, {"messages": messages} | tooling)


def _sent(message: Message, connection: Connection) -> Message:
    if "native" not in message and "is_error" not in message:
        return message
    plain = {key: value for key, value in message.items() if key not in ("native", "is_error")}
    return plain | (native_blocks(message, connection) or {})


def message(data: Json, model: str) -> tuple[Message, str]:
    choice = data["choices"][0]
    said, finish = choice["message"], choice.get("finish_reason")
    calls = [_call(call) for call in said.get("tool_calls") or ()]
    if finish == "error" or not (calls or finish or "content" in said):
        raise ValueError("No answer")
    thoughts = {name: said[name] for name in _REASONING if said.get(name)} if calls else None
    native = {"model": model, "blocks": thoughts} if thoughts else None
    reply = assistant(text_of(said.get("content") or said.get("refusal")), calls, native)
    if finish in ("length", "content_filter"):
        return reply, finish
    return reply, "refusal" if said.get("refusal") else "tool_calls" if calls else "stop"


def text_of(content: Any) -> str:
    """Content is text, or a list of parts of which some are text."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part["type"] == "text")
    if not isinstance(content, str | None):
        raise TypeError("Content is not text")
    return content or ""


def _call(call: Json) -> Json:
    """Unknown fields stay: Gemini wants its thought signature back."""
    extra = {key: value for key, value in call.items() if key != "index"}
    return extra | tool_call(call.get("id"), call["function"]["name"], call["function"].get("arguments"))


def usage(data: Json) -> Usage | None:
    used = data.get("usage") or {}
    details = used.get("prompt_tokens_details") or {}
    cached, written = details.get("cached_tokens"), details.get("cache_write_tokens")
    return counted(used.get("prompt_tokens"), used.get("completion_tokens"), cached, written)
