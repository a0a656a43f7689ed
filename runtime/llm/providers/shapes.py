"""The pieces of a request and a reply that the protocols share."""

import re
from secrets import token_hex
from typing import Any

from pydantic_core import to_json

from runtime.llm.types import Connection, Message, Usage
from tenants.schemas import Json

# What reading a reply of the wrong shape raises.
UNREADABLE = (LookupError, TypeError, AttributeError, ValueError)
MAX_TOKENS = 10**9

_THOUGHTS = re.compile(r"\s*<(think|thinking)>.*?(?:</\1>\s*|\Z)", re.DOTALL)


def assistant(text: str, calls: list[Json], native: Json | None = None) -> Message:
    if thoughts := _THOUGHTS.match(text):
        text = text[thoughts.end() :]
    message: Message = {"role": "assistant", "content": text or (None if calls else "")}
    if calls:
        message["tool_calls"] = calls
    if native:
        message["native"] = native
    return message


def tool_call(call_id: Any, name: Any, arguments: Any) -> Json:
    """Some servers leave out the id, or send the arguments as an object or not at all."""
    if not isinstance(name, str):
        raise TypeError("A tool call has no name")
    text = arguments if isinstance(arguments, str) else to_json(arguments or {}).decode()
    function = {"name": name, "arguments": text.strip() or "{}"}
    return {"id": str(call_id or f"call_{token_hex(8)}"), "type": "function", "function": function}


def native_blocks(message: Message, connection: Connection) -> Any:
    """Signed thoughts are valid only for the model that wrote them, and a router may have moved on."""
    native = message.get("native")
    return native["blocks"] if native and native["model"] == connection.id else None


def counted(input_tokens: Any, output_tokens: Any, cached: Any, written: Any) -> Usage | None:
    counts = (input_tokens, output_tokens, cached or 0, written or 0)
    return Usage(*counts) if all(type(n) is int and 0 <= n < MAX_TOKENS for n in counts) else None


def with_parameters(connection: Connection, optional: Json, essential: Json) -> Json:
    """The user's parameters win over `optional`, where null takes a field out. We never stream."""
    merged = optional | connection.parameters | {"model": connection.upstream_model, "stream": None}
    return {name: value for name, value in (merged | essential).items() if value is not None}


def nested(connection: Connection, name: str, output_format: Json | None) -> Json | None:
    """A parameter such as `output_config`, which holds the user's settings beside our `format`."""
    given = connection.parameters.get(name)
    merged = {"format": output_format} | (given if isinstance(given, dict) else {})
    return {key: value for key, value in merged.items() if value is not None} or None
