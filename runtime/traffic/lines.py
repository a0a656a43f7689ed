"""One line of a JSON Lines import, read into a conversation and its turns."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Annotated, Any, Literal

from django.utils import timezone
from pydantic import BeforeValidator, ConfigDict, Field, field_validator
from pydantic_core import from_json

from runtime.llm.types import Message
from runtime.traffic.messages import ROLES, as_text, message_read
from tenants.errors import Invalid
from tenants.json_limits import need_few_values, why_unreadable
from tenants.schemas import AnyTime, Description, Json, Name, Schema

MAX_LINE_BYTES = 16 * 2**20
MAX_MESSAGES = 20_000
BATCH_BYTES, BATCH_LINES = 2**20, 500


def _as_stored(value: Any) -> Any:
    return str(value).replace("\0", "\ufffd") if type(value) in (int, str) else value


Identifier = Annotated[Name, BeforeValidator(_as_stored)]


class LineFeedback(Schema):
    rating: Literal["up", "down"]
    comment: Description | None = None


class Line(Schema):
    """One conversation. Other keys are kept as its metadata."""

    model_config = ConfigDict(extra="allow")

    id: Identifier
    agent: Identifier
    messages: list[Json] = Field(max_length=MAX_MESSAGES)
    started_at: AnyTime | None = None
    subject_id: Identifier | None = None
    feedback: Annotated[
        LineFeedback | None,
        BeforeValidator(lambda value: {"rating": value} if isinstance(value, str) else value),
    ] = None

    @field_validator("started_at", "subject_id", "feedback", mode="before")
    @classmethod
    def _blank_is_absent(cls, value: Any) -> Any:
        return (value.strip() or None) if isinstance(value, str) else value

    @field_validator("started_at")
    @classmethod
    def _plausible(cls, moment: datetime | None) -> datetime | None:
        """Logs often leave the zone out, and servers mostly run on UTC."""
        moment = moment and moment.replace(tzinfo=moment.tzinfo or UTC)
        if moment and not 0 <= moment.timestamp() <= (timezone.now() + timedelta(days=1)).timestamp():
            raise ValueError("Input should be a time between 1970 and now")
        return moment


@dataclass
class Conversation:
    """`opening` is what the agent said before the first user message, such as a greeting."""

    line: Line
    system: list[str] = field(default_factory=list)
    opening: list[Message] = field(default_factory=list)
    turns: list[list[Message]] = field(default_factory=list)

    @cached_property
    def rated(self) -> int | None:
        """The turn that the feedback is about: the last one that got an answer."""
        if self.line.feedback is None:
            return None
        return max((index for index, turn in enumerate(self.turns) if len(turn) > 1), default=0)

    def add(self, message: Message) -> None:
        if message["role"] == "system":
            self.system.append(message["content"])
        elif message["role"] == "user":
            self.turns.append([message])
        else:
            (self.turns[-1] if self.turns else self.opening).append(message)


def lines_read(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Every line, without its end. Of one that is too long, only enough is held to tell that it is."""
    held = bytearray()
    for chunk in chunks:
        *ended, rest = chunk.split(b"\n")
        for part in ended:
            yield (bytes(held) + part)[: MAX_LINE_BYTES + 1]
            held.clear()
        if len(held) <= MAX_LINE_BYTES:
            held += rest
    if held:
        yield bytes(held[: MAX_LINE_BYTES + 1])


def batches_read(chunks: Iterable[bytes]) -> Iterator[tuple[int, list[bytes]]]:
    """Lines in groups that are stored together, each with the number of its first line."""
    first, batch, size = 1, [], 0
    for line in lines_read(chunks):
        batch.append(line)
        size += len(line)
        if size >= BATCH_BYTES or len(batch) >= BATCH_LINES:
            yield first, batch
            first, batch, size = first + len(batch), [], 0
    if batch:
        yield first, batch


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
    need_few_values(raw)
    try:
        document = from_json(raw.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise Invalid("", "The line is not UTF-8 text. Save the file as UTF-8.") from None
    except ValueError as error:
        reason = why_unreadable(error).replace("line 1 column", "column")
        raise Invalid("", f"Not JSON ({reason}). Each line holds one whole conversation.") from None
    if not isinstance(document, dict):
        raise Invalid("", "Each line holds one conversation as an object, not a list or a bare value.")
    return document
