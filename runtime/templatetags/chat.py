"""Messages as a page shows them, for components/chat.html."""

from dataclasses import dataclass
from typing import Any

from django import template
from pydantic_core import from_json

from runtime.llm.types import Message
from tenants.console.formats import pretty_json

register = template.Library()
MAX_LAID_OUT = 20_000


@dataclass
class Bubble:
    """A tool call and its result share one bubble. `text` is None while a call has no result."""

    role: str
    text: str | None
    name: str = ""
    arguments: str = ""
    failed: bool = False


@register.filter
def bubbles(messages: list[Message] | None) -> list[Bubble]:
    shown: list[Bubble] = []
    waiting: dict[Any, list[Bubble]] = {}
    for message in messages or ():
        if message["role"] == "tool":
            if not (calls := waiting.get(message.get("tool_call_id"))):
                shown.append(Bubble("tool", None))
            bubble = calls.pop(0) if calls else shown[-1]
            bubble.text, bubble.failed = message.get("content") or "", bool(message.get("is_error"))
        elif message.get("content"):
            shown.append(Bubble(message["role"], message["content"]))
        if message.get("tool_calls"):
            waiting = {}
        for call in message.get("tool_calls") or ():
            shown.append(Bubble("tool", None, call["function"]["name"], call["function"]["arguments"]))
            waiting.setdefault(call.get("id"), []).append(shown[-1])
    return shown


@register.filter
def laid_out(text: Any) -> str:
    """JSON with its lines indented; any other text as it is."""
    if not isinstance(text, str):
        return pretty_json(text)
    try:
        return (
            pretty_json(from_json(text)) if text.startswith(("{", "[")) and len(text) < MAX_LAID_OUT else text
        )
    except ValueError:
        return text
