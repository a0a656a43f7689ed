"""OpenInference, which Arize's instrumentors write."""

from runtime.llm.types import Message
from runtime.placeholders import as_text
from runtime.traffic.dialects.shapes import numbered, tool_operation
from runtime.traffic.messages import first, messages_read, object_or_empty, parsed, said
from runtime.traffic.operations import AGENT, MODEL, Operation, count
from tenants.schemas import Json


def read(name: str, attributes: Json) -> Operation | None:
    if not (kind := as_text(attributes.get("openinference.span.kind")).upper()):
        return None
    if kind == "TOOL":
        tool, call_id = attributes.get("tool.name") or name, first(attributes, "tool_call.id", "tool.id")
        operation = tool_operation(
            tool, call_id, attributes.get("input.value"), attributes.get("output.value")
        )
    elif kind == "LLM":
        operation = _model(attributes)
    elif kind in ("AGENT", "CHAIN"):
        operation = Operation(
            kind=AGENT, input=_plain(attributes, "input"), output=_plain(attributes, "output")
        )
        operation.agent = first(attributes, "agent.name", "graph.node.id") if kind == "AGENT" else None
    else:
        operation = Operation()
    metadata = object_or_empty(parsed(attributes.get("metadata")))
    operation.thread = first(metadata, "thread_id", "session_id", "conversation_id")
    return operation


def _model(attributes: Json) -> Operation:
    return Operation(
        kind=MODEL,
        model=attributes.get("llm.model_name"),
        input_tokens=count(attributes.get("llm.token_count.prompt")),
        output_tokens=count(attributes.get("llm.token_count.completion")),
        cached_input_tokens=count(attributes.get("llm.token_count.prompt_details.cache_read")),
        input=_messages(attributes, "llm.input_messages.", "user") or _plain(attributes, "input"),
        output=_messages(attributes, "llm.output_messages.", "assistant") or _plain(attributes, "output"),
    )


def _plain(attributes: Json, side: str) -> list[Message]:
    """A chain's input or output, unless it is the chain's state dumped as JSON."""
    value = attributes.get(f"{side}.value")
    return said("user" if side == "input" else "assistant", value) if isinstance(parsed(value), str) else []


def _messages(attributes: Json, prefix: str, default_role: str) -> list[Message]:
    return messages_read([_message(item) for item in numbered(attributes, prefix)], default_role)


def _message(item: Json) -> Json:
    parts = [
        {"type": part.get("message_content.type", "text"), "text": part.get("message_content.text")}
        for part in numbered(item, "message.contents.")
    ]
    calls = [
        {key.rpartition(".")[2]: value for key, value in call.items()}
        for call in numbered(item, "message.tool_calls.")
    ]
    return {
        "role": item.get("message.role"),
        "content": item.get("message.content") or parts or None,
        "tool_calls": calls,
        "tool_call_id": first(item, "message.tool_call_id", "message.name"),
    }
