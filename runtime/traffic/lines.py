"""One line of a JSON Lines import, read into a conversation and its turns."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Protocol

from pydantic import BeforeValidator, ConfigDict, Field
from pydantic_core import from_json

from runtime.llm.types import Message
from runtime.traffic.messages import ROLES, as_text, message_read
from tenants.errors import Invalid
from tenants.schemas import Description, Json, Moment, Name, Schema

MAX_LINE_BYTES = 16 * 2**20
MAX_MESSAGES = 20_000

Identifier = Annotated[Name, BeforeValidator(lambda value: str(value) if type(value) is int else value)]


class Readable(Protocol):
    def readline(self, size: int, /) -> bytes: ...


class LineFeedback(Schema):
    rating: Literal["up", "down"]
    comment: Description | None = None


class Line(Schema):
    """One conversation. Other keys are kept as its metadata."""

    model_config = ConfigDict(extra="allow")

    id: Identifier
    agent: Name
    messages: list[Json] = Field(max_length=MAX_MESSAGES)
    started_at: Moment | None = None
    subject_id: Identifier | None = None
    feedback: Annotated[
        LineFeedback | None,
        BeforeValidator(lambda value: {"rating": value} if isinstance(value, str) else value),
    ] = None


@dataclass(slots=True)
class Conversation:
    """`opening` is what the agent said before the first user message, such as a greeting."""

    line: Line
    system: list[str] = field(default_factory=list)
    opening: list[Message] = field(default_factory=list)
    turns: list[list[Message]] = field(default_factory=list)

    def add(self, message: Message) -> None:
        if message["role"] == "system":
            self.system.append(message["content"])
        elif message["role"] == "user":
            self.turns.append([message])
        else:
            (self.turns[-1] if self.turns else self.opening).append(message)


def lines_read(stream: Readable) -> Iterator[bytes]:
    """Every line of the stream. Of one that is too long, only enough is held to tell that it is."""
    while line := stream.readline(MAX_LINE_BYTES + 1):
        rest = line
        while len(rest) > MAX_LINE_BYTES and not rest.endswith(b"\n"):
            rest = stream.readline(MAX_LINE_BYTES + 1)
        yield line


def conversation_read(raw: bytes) -> Conversation:
    conversation = Conversation(Line.parse(_document(raw)))
    for index, item in enumerate(conversation.line.messages):
        if as_text(item.get("role")).lower() not in ROLES:
            raise Invalid(f"messages.{index}.role", "Input should be system, user, assistant or tool")
        if not isinstance(item.get("tool_calls") or [], list):
            raise Invalid(f"messages.{index}.tool_calls", "Input should be a list")
        for message in message_read(item):
            if not all(call["function"]["name"] for call in message.get("tool_calls", ())):
                raise Invalid(f"messages.{index}.tool_calls", "Every call needs a function name")
            conversation.add(message)
    if not conversation.turns:
        raise Invalid("messages", "A conversation needs at least one user message")
    return conversation


def _document(raw: bytes) -> Any:
    if len(raw) > MAX_LINE_BYTES:
        raise Invalid("", f"The line is longer than {MAX_LINE_BYTES // 2**20} MiB")
    try:
        document = from_json(raw.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise Invalid("", "The line is not UTF-8 text. Save the file as UTF-8.") from None
    except ValueError as error:
        reason = str(error).replace("line 1 column", "column")
        raise Invalid("", f"Not JSON ({reason}). Each line holds one whole conversation.") from None
    if not isinstance(document, dict):
        raise Invalid("", "Each line holds one conversation as an object, not a list or a bare value.")
    return document
