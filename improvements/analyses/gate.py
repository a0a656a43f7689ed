"""The one way from stored text to the analysis model.

A question's data is any JSON, with the classes below among its values. Every plain string in it is
pseudonymised. Only `Authored` passes as it is, and that can only be made from a stored version or tool.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from improvements.pseudonymisation import Pseudonymiser
from runtime.agents.blueprints import definition_of
from runtime.agents.models import Agent
from runtime.llm.types import Message
from runtime.memory.models import Memory
from runtime.placeholders import as_text
from runtime.tools.models import Tool
from runtime.turns.engine import Stored, messages_of, stored_turns
from runtime.turns.models import Response, Thread, Trace
from runtime.versions.models import Versioned
from tenants.schemas import Json

MAX_TEXT = 1500
MAX_MESSAGES = 40


def transcript(messages: list[Message]) -> list[Json]:
    """How a conversation is shown unless a detector says otherwise: its opening and its end, in brief."""
    half = MAX_MESSAGES // 2
    left_out = [{"role": "note", "content": f"{len(messages) - MAX_MESSAGES} messages left out"}]
    shown = messages if len(messages) <= MAX_MESSAGES else [*messages[:half], *left_out, *messages[-half:]]
    return [_brief(message) for message in shown]


def _brief(message: Message) -> Json:
    calls = [
        f"{c['function']['name']}({c['function'].get('arguments', '')})"
        for c in message.get("tool_calls") or []
    ]
    parts = {"text": message.get("content"), "calls": calls, "failed": message.get("is_error")}
    return {"role": message["role"]} | {name: part for name, part in parts.items() if part}


@dataclass
class Excerpt:
    """A conversation. All of it is pseudonymised first, and `view` then picks what is shown.

    So a name that only a later tool result reveals is gone from the first message too.
    """

    thread: Thread
    turns: list[Response]
    messages: list[Message]
    view: Callable[[list[Message]], Any] = transcript
    ends: dict[str, int] = field(default_factory=dict)  # By turn: how many messages there are at its end.
    unshown: list[Any] = field(default_factory=list)

    def up_to(self, turn: Response, view: Callable[[list[Message]], Any] = transcript) -> "Excerpt":
        """The same conversation, shown only as far as this turn."""
        return replace(self, view=lambda messages: view(messages[: self.ends.get(turn.id)]))

    def masked(self, pseudonymiser: Pseudonymiser, *more: Message) -> list[Message]:
        """Ids, metadata and what is `unshown` are only read, to tell what is personal in the rest."""
        thread = self.thread
        read = [*self.messages, *more, {"role": "note", "content": [thread.metadata, *self.unshown]}]
        return pseudonymiser.conversation(read, filter(None, (thread.subject_id, thread.external_id)))[:-1]


@dataclass(frozen=True)
class Quote:
    """Words that are used apart from their `source`, and still lose the names that only it reveals."""

    text: str
    source: Excerpt | Memory | None = None

    def masked(self, pseudonymiser: Pseudonymiser) -> str:
        if isinstance(self.source, Excerpt):
            *_, note = self.source.masked(pseudonymiser, {"role": "note", "content": self.text})
            return str(note["content"])
        return pseudonymiser.text(self.text, filter(None, [self.source.subject_id] if self.source else []))


def excerpts(thread_ids: Collection[str]) -> dict[str, Excerpt]:
    threads = Thread.objects.in_bulk(thread_ids)
    stored = stored_turns([each for each in thread_ids if each in threads])
    traces = Trace.objects.filter(response__thread__in=list(stored))
    firsts = traces.filter(response__position=0, response__origin="import")
    openings = {turn: its.get("opening", []) for turn, its in firsts.values_list("response", "details")}
    found = {thread_id: _excerpt(threads[thread_id], turns, openings) for thread_id, turns in stored.items()}
    for thread_id, system in traces.exclude(system=None).values_list("response__thread", "system").distinct():
        found[thread_id].unshown.append(system)
    return found


def _excerpt(thread: Thread, stored: Stored, openings: dict[str, list[Message]]) -> Excerpt:
    excerpt = Excerpt(thread, [turn for turn, _ in stored], [])
    for turn, kept in stored:
        messages = openings.get(turn.id, []) + messages_of(turn, kept)
        if not kept:
            excerpt.unshown += [call["arguments"] for call in turn.tool_calls or []]
        elif not any(message.get("tool_calls") for message in messages):
            messages[1:1] = _reported_calls(turn)
        excerpt.messages += messages + _verdict(turn)
        excerpt.ends[turn.id] = len(excerpt.messages)
    return excerpt


def _reported_calls(turn: Response) -> Iterator[Message]:
    """An external agent names its calls beside its answer, and gives a result only when it is an error."""
    for call in turn.tool_calls or []:
        function = {"name": call["name"], "arguments": as_text(call["arguments"])}
        yield {"role": "assistant", "tool_calls": [{"id": "", "function": function}]}
        if call["error"]:
            yield {"role": "tool", "tool_call_id": "", "content": call["error"], "is_error": True}


def _verdict(turn: Response) -> list[Message]:
    """As a message, so that a comment loses the names that its conversation reveals."""
    rated = turn.rating == "down" and f"The user gave this a thumbs down. {turn.feedback_comment or ''}"
    failed = turn.status == "failed" and f"This turn failed. {turn.reason or ''}"
    return [{"role": "note", "content": note.strip()} for note in (rated, failed) if note]


@dataclass(frozen=True)
class Authored:
    """What the organisation wrote itself: a rewrite needs it word for word. `fields` picks among it."""

    source: Versioned | Tool
    fields: tuple[str, ...] = ()

    def document(self) -> Json:
        source = self.source
        if isinstance(source, Tool):
            whole = {"description": source.description, "parameters": source.parameters}
        else:
            whole = _agent(source) if isinstance(source, Agent) else source.content
        wanted = {name: value for name, value in whole.items() if value and name in (self.fields or whole)}
        return {"name": source.name} | wanted


@dataclass(frozen=True)
class Undeclared:
    """A tool that is known only from traffic. It gets the name that it has in a conversation."""

    name: str


def _agent(agent: Agent) -> Json:
    definition = definition_of(agent.content)
    texts, prompt = definition["texts"], definition["prompt"]
    return {name: definition[name] for name in ("purpose", "instructions", "tools")} | {
        "prompt": prompt and texts[prompt["id"]]["template"],
        "skills": [texts[pin["id"]]["description"] for pin in definition["skills"]],
    }


@dataclass
class Gate:
    """Passes the data of one question, and notes whose text was in it."""

    pseudonymiser: Pseudonymiser
    subject_ids: set[str] = field(default_factory=set)

    def cleared(self, value: Any) -> Any:
        match value:
            case Authored():
                return value.document()
            case Undeclared(name=name):
                return {"name": _shortened(self.pseudonymiser.tool(name))}
            case Excerpt(thread=thread):
                self.subject_ids.add(thread.subject_id or thread.id)  # It may name its person only later.
                return _shortened(value.view(value.masked(self.pseudonymiser)))
            case Memory():
                self.subject_ids.update(filter(None, [value.subject_id]))
                return _shortened(Quote(value.text, value).masked(self.pseudonymiser))
            case str():
                return _shortened(self.pseudonymiser.text(value))
            case dict():
                return {self._key(key): self.cleared(item) for key, item in value.items()}
            case list() | tuple():
                return [self.cleared(item) for item in value]
            case None | bool() | int() | float():
                return value
        raise TypeError(f"The gate does not know {type(value).__name__}")

    def _key(self, key: str) -> str:
        """Keys are a detector's own words. Data belongs in values, where it is pseudonymised."""
        if not (key.isidentifier() and key.islower()):
            raise TypeError("The gate takes only plain lower-case keys")
        return key


def _shortened(value: Any) -> Any:
    """After pseudonymising, since half an address would not be recognised."""
    if isinstance(value, dict):
        return {key: _shortened(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_shortened(item) for item in value]
    return f"{value[:MAX_TEXT]}…" if isinstance(value, str) and len(value) > MAX_TEXT else value
