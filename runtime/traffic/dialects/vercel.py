"""The Vercel AI SDK's telemetry."""

from runtime.llm.types import Message
from runtime.placeholders import as_text
from runtime.traffic.dialects.shapes import tool_operation
from runtime.traffic.messages import first, message_read, messages_read, object_or_empty, parsed, said
from runtime.traffic.operations import AGENT, MODEL, Operation, count
from tenants.schemas import Json

METADATA = "ai.telemetry.metadata."


def read(name: str, attributes: Json) -> Operation | None:
    if not (action := as_text(attributes.get("ai.operationId"))):
        return None
    if action == "ai.toolCall":
        call = {key.removeprefix("ai.toolCall."): value for key, value in attributes.items()}
        arguments, outcome = first(call, "args", "input"), first(call, "result", "output")
        operation = tool_operation(call.get("name") or name, call.get("id"), arguments, outcome)
    else:
        operation = (
            Operation() if action.startswith(("ai.embed", "ai.rerank")) else _generation(action, attributes)
        )
    operation.thread = first(attributes, METADATA + "sessionId", METADATA + "threadId")
    operation.subject = attributes.get(METADATA + "userId")
    return operation


def _generation(action: str, attributes: Json) -> Operation:
    usage = {key.removeprefix("ai.usage."): value for key, value in attributes.items()}
    return Operation(
        kind=MODEL if action.endswith((".doGenerate", ".doStream")) else AGENT,
        model=first(attributes, "ai.response.model", "ai.model.id"),
        input_tokens=count(first(usage, "inputTokens", "promptTokens")),
        output_tokens=count(first(usage, "outputTokens", "completionTokens")),
        cached_input_tokens=count(usage.get("cachedInputTokens")),
        input=messages_read(parsed(attributes.get("ai.prompt.messages"))) or _prompt(attributes),
        output=_reply(attributes),
    )


def _prompt(attributes: Json) -> list[Message]:
    given = object_or_empty(parsed(attributes.get("ai.prompt")))
    prompt = first(given, "messages", "prompt")
    return messages_read(prompt) or said("user", prompt)


def _reply(attributes: Json) -> list[Message]:
    text = first(attributes, "ai.response.text", "ai.response.object")
    calls = parsed(attributes.get("ai.response.toolCalls"))
    return message_read({"role": "assistant", "content": text, "tool_calls": calls}) if text or calls else []
