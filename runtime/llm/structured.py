"""Reading the one JSON object that a model was asked for."""

import json
import re
from typing import Any

from runtime.llm.types import Reply
from tenants.columns import mended
from tenants.schemas import Json

_STOPS = {
    "length": "The reply was cut off at the model's output limit (stop reason: length). "
    "Raise the token limit in the model's parameters",
    "refusal": "The model refused to answer",
    "content_filter": "The provider's content filter withheld the reply",
    "tool_calls": "The model called a tool instead of answering",
}
_REASONING_START = re.compile(r"<(?:think|thinking|reasoning)>", re.IGNORECASE)
_REASONING_END = re.compile(r"</(?:think|thinking|reasoning)>", re.IGNORECASE)
_FENCE = re.compile(r"[^{`]*+(`{3,}+)[a-zA-Z]*+(.*)\1", re.DOTALL)


class Unreadable(Exception):
    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def read_object(reply: Reply) -> Json:
    """The object that is the whole reply, or the fenced block that ends it, after any reasoning.

    Nothing is picked out of prose: an object there may be a quotation of the text under review.
    """
    if reply.stop in _STOPS:
        raise Unreadable(_STOPS[reply.stop])
    text = _without_reasoning(reply.text.strip())
    if not text:
        raise Unreadable("The reply is empty")
    fenced = _FENCE.fullmatch(text)
    return _parsed(fenced[2] if fenced else text)


def _without_reasoning(text: str) -> str:
    if text.startswith(("{", "```")):
        return text
    # Some chat templates open the block themselves, so the reply holds only its end.
    if end := _REASONING_END.search(text):
        return text[end.end() :].strip()
    if _REASONING_START.match(text):
        raise Unreadable("The reply ends inside its reasoning")
    return text


def _parsed(text: str) -> Json:
    try:
        value = mended(_DECODER.decode(text))
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise Unreadable("The reply is not one JSON object")
    return value


def _unambiguous(pairs: list[tuple[str, Any]]) -> Json:
    value = dict(pairs)
    if len(value) < len(pairs):
        raise Unreadable("The reply gives one field twice")
    return value


def _no_number(constant: str) -> None:
    raise Unreadable(f"The reply holds {constant}, which is not a number")


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_unambiguous, parse_constant=_no_number)
