"""What a span says in our own terms, whichever dialect it was written in."""

import zlib
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from runtime.llm.types import Message
from runtime.tools.schemas import LOAD_SKILL
from runtime.traffic.messages import call
from tenants.schemas import Json

MODEL, TOOL, AGENT, OTHER = "model", "tool", "agent", "other"


@dataclass(slots=True)
class Operation:
    """A model call, a tool call, an agent or chain around them, or any other span.

    A tool call's `input` is the assistant message that asks for it, and its `output` the result.
    `digest` tells whether two spans saw the same reply, and `reporter` whether they have the same name,
    also once their text is gone.
    """

    kind: str = OTHER
    id: str = ""
    parent_id: str = ""
    name: str = ""
    start: int = 0
    end: int = 0
    error: str | None = None
    agent: str | None = None
    service: str | None = None
    thread: str | None = None
    subject: str | None = None
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_input_tokens: int | None = None
    input: list[Message] = field(default_factory=list)
    output: list[Message] = field(default_factory=list)
    attributes: Json = field(default_factory=dict)
    digest: int = 0
    reporter: int = 0

    @property
    def counted(self) -> bool:
        return self.input_tokens is not None or self.output_tokens is not None

    def document(self) -> Json:
        return {name: value for name in _FIELDS if (value := getattr(self, name)) not in (None, [], {})}

    def without_text(self) -> Self:
        """Enough to work the turn's signals out again when a late span arrives. A skill's name is one."""
        return replace(
            self,
            name=self.kind,
            error=None if self.error is None else "",
            input=[_without_text(message) for message in self.input if message["role"] != "system"],
            output=[_without_text(message) for message in self.output],
            attributes={},
        )


_FIELDS = [item.name for item in fields(Operation)]


def reply_digest(output: list[Message]) -> int:
    names = [item["function"]["name"] for message in output for item in message.get("tool_calls", ())]
    return zlib.crc32("".join([message["content"] or "" for message in output] + names).encode())


def count(value: Any) -> int | None:
    """A number of tokens. Anything else is unknown, which is not zero."""
    if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 10:
        return int(value)
    return int(value) if type(value) in (int, float) and 0 <= value < 10**9 else None


def _without_text(message: Message) -> Message:
    calls = [
        item if item["function"]["name"] == LOAD_SKILL else call(item["id"], item["function"]["name"], "null")
        for item in message.get("tool_calls", ())
    ]
    return message | {"content": ""} | ({"tool_calls": calls} if calls else {})
