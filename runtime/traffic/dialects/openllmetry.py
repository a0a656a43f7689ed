"""OpenLLMetry, which Traceloop's instrumentors write: the GenAI conventions, or numbered prompts."""

from runtime.llm.types import Message
from runtime.traffic.dialects import genai
from runtime.traffic.dialects.shapes import numbered, tool_operation
from runtime.traffic.messages import first, messages_read, object_or_empty, parsed
from runtime.traffic.operations import AGENT, Operation
from tenants.schemas import Json

PROPERTIES = "traceloop.association.properties."


def read(name: str, attributes: Json) -> Operation | None:
    if not any(key.startswith(("traceloop.", "gen_ai.prompt.", "llm.request.type")) for key in attributes):
        return None
    operation = _operation(name, attributes)
    operation.thread = first(attributes, PROPERTIES + "thread_id", PROPERTIES + "session_id")
    operation.subject = attributes.get(PROPERTIES + "user_id")
    return operation


def _operation(name: str, attributes: Json) -> Operation:
    kind, request = attributes.get("traceloop.span.kind"), attributes.get("llm.request.type")
    if kind == "tool":
        return _tool(name, attributes)
    if kind in ("workflow", "agent"):
        return genai.read(name, attributes) or Operation(kind=AGENT)
    if request in ("embedding", "rerank") or attributes.get("gen_ai.operation.name") == "embeddings":
        return Operation()
    prompts = _messages(attributes, "gen_ai.prompt.", "user")
    if not prompts and not request:
        return genai.read(name, attributes) or Operation()
    operation = genai.exchange(attributes)
    operation.input = operation.input or prompts
    operation.output = operation.output or _messages(attributes, "gen_ai.completion.", "assistant")
    return operation


def _tool(name: str, attributes: Json) -> Operation:
    given = object_or_empty(parsed(attributes.get("traceloop.entity.input")))
    outcome = attributes.get("traceloop.entity.output")
    return tool_operation(
        first(attributes, "gen_ai.tool.name", "traceloop.entity.name") or name.removesuffix(".tool"),
        attributes.get("gen_ai.tool.call.id"),
        attributes.get("gen_ai.tool.call.arguments") or first(given, "inputs", "kwargs"),
        attributes.get("gen_ai.tool.call.result") or object_or_empty(parsed(outcome)).get("output", outcome),
    )


def _messages(attributes: Json, prefix: str, default_role: str) -> list[Message]:
    items = [item | {"tool_calls": numbered(item, "tool_calls.")} for item in numbered(attributes, prefix)]
    return messages_read(items, default_role)
