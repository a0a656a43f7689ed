"""One line of an import, read into a conversation and its turns."""

import re
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Annotated, Any

from django.utils import timezone
from pydantic import BeforeValidator, ConfigDict, Field, field_validator

from runtime.llm.types import Message
from runtime.placeholders import as_text
from runtime.traffic.items import item_read
from runtime.traffic.lines import document_read
from runtime.traffic.messages import message_read, role_of
from runtime.turns.schemas import FeedbackIn
from tenants.columns import without_nul
from tenants.errors import Invalid
from tenants.schemas import AnyTime, Json, Name, Schema

MAX_MESSAGES = 20_000
MESSAGE_KEYS = {"role", "content", "name", "tool_calls", "tool_call_id", "function_call", "is_error"}
_HOURS_OFFSET = re.compile(r":\d\d(?:\.\d{1,9})?[+-]\d\d$")


def _as_stored(value: Any) -> Any:
    return without_nul(str(value)) if type(value) in (int, str) else value


def _feedback(value: Any) -> Any:
    value = {"rating": value} if isinstance(value, str) else value
    rating = value.get("rating") if isinstance(value, dict) else None
    return value | {"rating": rating.strip().lower()} if isinstance(rating, str) else value


Identifier = Annotated[Name, BeforeValidator(_as_stored)]


class Line(Schema):
    """One conversation. Other keys are kept as its metadata."""

    model_config = ConfigDict(extra="allow")

    id: Identifier
    agent: Identifier
    messages: list[Json] = Field(max_length=MAX_MESSAGES)
    started_at: AnyTime | None = None
    subject_id: Identifier | None = None
    feedback: Annotated[FeedbackIn | None, BeforeValidator(_feedback)] = None

    @field_validator("started_at", "subject_id", "feedback", mode="before")
    @classmethod
    def _blank_is_absent(cls, value: Any) -> Any:
        return (value.strip() or None) if isinstance(value, str) else value

    @field_validator("started_at", mode="before")
    @classmethod
    def _whole_offset(cls, value: Any) -> Any:
        """PostgreSQL writes an offset of whole hours without its minutes."""
        return f"{value}:00" if isinstance(value, str) and _HOURS_OFFSET.search(value) else value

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


def line_read(raw: bytes) -> Json:
    return _respelt(document_read(raw), Line.model_fields)


def conversation_read(raw: bytes) -> Conversation:
    conversation, calls = Conversation(Line.parse(line_read(raw))), _Round([])
    for index, given in enumerate(conversation.line.messages):
        for item in item_read(_respelt(given, MESSAGE_KEYS)):
            for message in _messages_in(item, f"messages.{index}"):
                if "tool_calls" in message:
                    calls = _Round(message["tool_calls"])
                elif message["role"] == "tool":
                    calls.pair(message, as_text(item.get("name")))
                conversation.add(message)
    if not conversation.turns:
        raise Invalid("messages", "A conversation needs at least one user message")
    return conversation


def _messages_in(item: Json, place: str) -> list[Message]:
    role, calls = role_of(item), item.get("tool_calls") or []
    if role is None:
        raise Invalid(f"{place}.role", "Input should be system, user, assistant or tool")
    if role == "user" and "content" not in item and "parts" not in item:
        raise Invalid(f"{place}.content", "Field required")
    if not isinstance(calls, list) or not all(isinstance(call, dict) for call in calls):
        raise Invalid(f"{place}.tool_calls", "Input should be a list of objects")
    messages = message_read(item)
    if not all(call["function"]["name"] for message in messages for call in message.get("tool_calls", ())):
        raise Invalid(f"{place}.tool_calls", "Every call needs a function name")
    return messages


def _respelt(item: Json, names: Collection[str]) -> Json:
    """`subjectId` is `subject_id`, unless that is there too. As metadata it would escape an erasure."""
    if not (others := item.keys() - names):
        return item
    missing = {name.replace("_", ""): name for name in names if name not in item}
    proper = {key: missing.pop(_letters(key), key) for key in sorted(others)}
    return {proper.get(key, key): value for key, value in item.items()}


def _letters(key: str) -> str:
    return key.lower().replace("_", "").replace("-", "").replace(" ", "")


class _Round:
    """The calls of one message that have no result yet, under their id, their name and no label at all."""

    def __init__(self, calls: list[Json]) -> None:
        self.ids = {place: call["id"] for place, call in enumerate(calls)}
        self.places: dict[str, deque[int]] = {"": deque(self.ids)}
        for place, call in enumerate(calls):
            for label in {call["id"], call["function"]["name"]}:
                self.places.setdefault(label, deque()).append(place)

    def pair(self, result: Message, name: str) -> None:
        """Logs often leave the call's id out of a result, whose failure would then count for nothing."""
        label = result["tool_call_id"]
        waiting = self.places.get(name if name and label not in self.places else label)
        while waiting:
            if (place := waiting.popleft()) in self.ids:
                result["tool_call_id"] = self.ids.pop(place)
                return
