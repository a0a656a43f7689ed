"""The OpenTelemetry GenAI conventions, with the content attributes of pydantic-ai and Google's ADK."""

from runtime.llm.types import Message
from runtime.placeholders import as_text
from runtime.traffic.dialects.shapes import tool_operation
from runtime.traffic.messages import first, message_read, messages_read, object_or_empty, parsed, said
from runtime.traffic.operations import AGENT, MODEL, Operation, count
from tenants.schemas import Json

DETAILS_EVENT = "gen_ai.client.inference.operation.details"
MODEL_OPERATIONS = {"chat", "text_completion", "generate_content"}
AGENT_OPERATIONS = {"invoke_agent", "invoke_workflow"}
ADK = "gcp.vertex.agent."


def read(name: str, attributes: Json) -> Operation | None:
    action = as_text(attributes.get("gen_ai.operation.name"))
    if action == "execute_tool" or (not action and "gen_ai.tool.name" in attributes):
        return _tool(name, attributes)
    operation = exchange(attributes)
    if action in AGENT_OPERATIONS or "pydantic_ai.all_messages" in attributes:
        operation.kind = AGENT
        operation.output = operation.output or said("assistant", attributes.get("final_result"))
        return operation
    # Without an operation name, only a reply tells a model call from an embedding.
    replied = operation.output or operation.output_tokens is not None
    return operation if action in MODEL_OPERATIONS or (replied and action != "embeddings") else None


def exchange(attributes: Json) -> Operation:
    usage = {key[13:]: value for key, value in attributes.items() if key.startswith("gen_ai.usage.")}
    return Operation(
        kind=MODEL,
        model=first(attributes, "gen_ai.response.model", "gen_ai.request.model"),
        input_tokens=count(first(usage, "input_tokens", "prompt_tokens")),
        output_tokens=count(first(usage, "output_tokens", "completion_tokens")),
        cached_input_tokens=count(first(usage, "cache_read.input_tokens", "cache_read_input_tokens")),
        input=_input(attributes),
        output=_output(attributes),
    )


def _input(attributes: Json) -> list[Message]:
    request = object_or_empty(parsed(attributes.get(ADK + "llm_request")))
    configured = object_or_empty(request.get("config")).get("system_instruction")
    system = parsed(attributes.get("gen_ai.system_instructions")) or configured
    messages = messages_read(parsed(attributes.get("gen_ai.input.messages")) or request.get("contents"))
    return (message_read({"role": "system", "parts": system}) if system else []) + messages


def _output(attributes: Json) -> list[Message]:
    reply = object_or_empty(parsed(attributes.get(ADK + "llm_response")))
    return messages_read(
        parsed(attributes.get("gen_ai.output.messages")) or [reply.get("content")], "assistant"
    )


def _tool(name: str, attributes: Json) -> Operation | None:
    tool = attributes.get("gen_ai.tool.name") or name.removeprefix("execute_tool ")
    if tool == "(merged tools)":  # The ADK's summary of parallel calls that each have a span already.
        return None
    return tool_operation(
        tool,
        attributes.get("gen_ai.tool.call.id"),
        first(attributes, "gen_ai.tool.call.arguments", "tool_arguments", ADK + "tool_call_args"),
        first(attributes, "gen_ai.tool.call.result", "tool_response", ADK + "tool_response"),
    )
