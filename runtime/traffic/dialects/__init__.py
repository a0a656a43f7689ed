"""One reader per tracing dialect. Each takes the spans that it recognises and returns None for others."""

import zlib

from runtime.llm.types import Message
from runtime.placeholders import as_text
from runtime.traffic.dialects import genai, openinference, openllmetry, vercel
from runtime.traffic.messages import first
from runtime.traffic.operations import MODEL, Operation, reply_digest
from runtime.traffic.otlp.spans import (
    AGENT_KEY,
    MAX_NAME,
    SERVICE_KEY,
    SUBJECT_KEYS,
    THREAD_KEYS,
    Span,
    name_read,
)
from tenants.schemas import Json

# The GenAI conventions come last, since the other dialects also set some of their attributes.
READERS = (openinference.read, vercel.read, openllmetry.read, genai.read)
MESSAGE_KEYS = ("llm.", "input.", "output.", "gen_ai.prompt", "gen_ai.completion", "ai.prompt", "ai.response")
MAX_ATTRIBUTE, MAX_ATTRIBUTES = 200, 40


def operation_read(span: Span) -> Operation:
    attributes = span.events.get(genai.DETAILS_EVENT, {}) | span.attributes
    operation = next(filter(None, (read(span.name, attributes) for read in READERS)), None) or Operation()
    operation.id, operation.parent_id, operation.name = span.id, span.parent_id, span.name[:MAX_NAME]
    operation.start, operation.end, operation.error = span.start, span.end, _error(span)
    operation.attributes = _short_attributes(span.attributes)
    operation.input = _news(operation.input)
    if operation.kind == MODEL:
        operation.digest, operation.reporter = reply_digest(operation.output), zlib.crc32(span.name.encode())
    _identify(operation, span.resource | attributes)
    return operation


def _news(messages: list[Message]) -> list[Message]:
    """Every model call repeats the history. Keep the instructions, the question and what is new."""
    roles = [message["role"] for message in messages]
    if "assistant" not in roles or len(messages) == 1:
        return messages
    last = {role: index for index, role in enumerate(roles)}
    return [
        message
        for index, message in enumerate(messages)
        if index > last["assistant"] or index == last.get("user") or message["role"] == "system"
    ]


def _identify(operation: Operation, attributes: Json) -> None:
    operation.agent = name_read(attributes.get(AGENT_KEY) or operation.agent)
    operation.service = name_read(attributes.get(SERVICE_KEY))
    operation.thread = name_read(first(attributes, *THREAD_KEYS) or operation.thread)
    operation.subject = name_read(first(attributes, *SUBJECT_KEYS) or operation.subject)
    operation.model = name_read(operation.model)


def _error(span: Span) -> str | None:
    if span.error is None and not span.attributes.get("error.type"):
        return None
    raised = span.events.get("exception", {}).get("exception.message")
    return as_text(span.error or raised or span.attributes.get("error.type"))


def _short_attributes(attributes: Json) -> Json:
    """The settings and labels worth showing beside a span. Its messages are kept in their own shape."""
    short = (
        (key, value)
        for key, value in attributes.items()
        if not key.startswith(MESSAGE_KEYS) and len(key) + len(as_text(value)) <= MAX_ATTRIBUTE
    )
    return dict(list(short)[:MAX_ATTRIBUTES])
