"""Shapes that more than one dialect uses."""

from typing import Any

from runtime.placeholders import as_text
from runtime.traffic.messages import call, first, message_read, object_or_empty, parsed, result
from runtime.traffic.operations import TOOL, Operation
from tenants.schemas import Json


def numbered(attributes: Json, prefix: str) -> list[Json]:
    """`prefix.0.role`, `prefix.0.content`, `prefix.1.role` … as a list of objects."""
    items: dict[int, Json] = {}
    for key, value in attributes.items():
        if key.startswith(prefix):
            index, _, rest = key[len(prefix) :].partition(".")
            if index.isdecimal() and len(index) < 7:
                items.setdefault(int(index), {})[rest] = value
    return [items[index] for index in sorted(items)]


def tool_operation(name: Any, call_id: Any, arguments: Any, outcome: Any) -> Operation:
    # LangChain reports its whole ToolMessage, with the call's id and whether it failed.
    envelope = object_or_empty(parsed(outcome))
    message = object_or_empty(first(envelope, "data", "kwargs")) or envelope
    if "tool_call_id" in message:
        call_id = call_id or message["tool_call_id"]
        output = message_read(message | {"role": "tool"})[:1]
    else:
        output = [result(call_id, outcome, flagged=False)]
    request = {"role": "assistant", "content": None, "tool_calls": [call(call_id, as_text(name), arguments)]}
    return Operation(kind=TOOL, input=[request], output=output)
