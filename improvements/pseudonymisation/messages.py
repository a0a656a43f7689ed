"""Visits every text in a list of messages, also inside JSON, and rebuilds them with what comes back."""

import html
import json
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from improvements.pseudonymisation import dates, fields
from improvements.pseudonymisation.documents import documents_in
from improvements.pseudonymisation.spans import Kind
from runtime.llm.types import Message
from tenants.schemas import MAX_DEPTH

_INVISIBLE = [0, 0xAD, *range(0x200B, 0x2010), *range(0x202A, 0x202F), 0x2060, 0xFEFF, *range(0xD800, 0xE000)]
_PLAIN = (
    dict.fromkeys(_INVISIBLE, "")
    | dict.fromkeys([0xA0, 0x2007, 0x2009, 0x202F], " ")
    | dict.fromkeys([0x2010, 0x2011, 0x2012], "-")
    | {wide: chr(wide - 0xFEE0) for wide in range(0xFF01, 0xFF5F)}
)
_ESCAPE = re.compile(r'\\(?:u[\da-fA-F]{4}|[nt"])')
_ENTITY = re.compile(r"&(?:#\d{2,5}|#x[\da-fA-F]{2,4}|[A-Za-z]{2,8});")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_QUESTIONS = {
    "my name is ": re.compile(
        r"(?i)\b(?:your|uw|je|jouw) (?:\w+ )?(?:(?:sur)?name|\w*naam)\b|hoe heet|met wie"
    ),
    "date of birth: ": re.compile(dates.BIRTH, re.I),
    "postcode: ": re.compile(r"(?i)\bzip\b|post(?:al )?code"),
    "pin: ": re.compile(r"(?i)\bpin(?:code)?\b|verificati\w+ ?code"),
    "password is ": re.compile(r"(?i)password|wachtwoord"),
    "id: ": re.compile(r"(?i)\bid\b|number|nummer"),
}
SHORT_ANSWER = 40
_PROTOCOL = ("role", "tool_call_id", "is_error")


class Text(NamedTuple):
    """`lead` is read before the text, as its context. `kind` is set when the whole of it is personal.

    Where the text is the name of a tool with its words set apart, `tool` is that name as it was written.
    """

    value: str
    lead: str = ""
    kind: Kind | None = None
    is_key: bool = False
    tool: str = ""


def plain(text: str) -> str:
    """Without the invisible and look-alike characters that would split a name or a number."""
    return text if text.isascii() and "\0" not in text else text.translate(_PLAIN)


class Walk:
    def __init__(self, visit: Callable[[Text], str]) -> None:
        self._visit = visit

    def messages(self, messages: list[Message]) -> list[Message]:
        return [
            self._message(message, _lead(before, message))
            for before, message in zip([{}, *messages], messages, strict=False)
        ]

    def _message(self, message: Message, lead: str) -> Message:
        return {key: self._part(message, key, lead) for key in message if key != "native"}

    def _part(self, message: Message, key: str, lead: str) -> Any:
        value = message[key]
        if key in _PROTOCOL:
            return value
        if key == "name" and message.get("role") in ("tool", "function"):
            return self.tool(str(value))
        if key == "tool_calls" and isinstance(value, list):
            return [self._call(call) for call in value]
        if key == "content" and isinstance(value, str):
            return self.string(value, lead)
        return self._value(value, key, Kind.PERSON if key == "name" else None, 0)

    def _call(self, call: Any) -> Any:
        if not isinstance(call, dict) or not isinstance(function := call.get("function"), dict):
            return self._value(call, "", None, 0)
        arguments = self._value(function.get("arguments"), "", None, 0)
        kept = {key: call[key] for key in ("id", "type") if key in call}
        return kept | {"function": {"name": self.tool(str(function.get("name"))), "arguments": arguments}}

    def tool(self, name: str) -> str:
        words = _HUMP.sub("_", plain(name))
        masked = self._visit(Text(words, tool=name))
        return name if masked == words else masked

    def string(self, text: str, lead: str = "", depth: int = 0) -> str:
        parts, position, coded = [], 0, '{"' in text or text.lstrip().startswith(("{", "["))
        for start, end, key, value, write in documents_in(text) if "{" in text or coded else ():
            parts.append(self._prose(text[position:start], lead, coded))
            parts.append(write(self._value(value, key, None, depth + 1)))
            position, lead = end, ""
        return "".join(parts) + self._prose(text[position:], lead, coded)

    def _prose(self, text: str, lead: str, coded: bool) -> str:
        """What is left of JSON that was cut off still has its escapes, and HTML has entities."""
        text = _ESCAPE.sub(lambda match: json.loads(f'"{match[0]}"'), text) if coded else text
        text = _ENTITY.sub(lambda match: html.unescape(match[0]), text)
        return text and self._visit(Text(plain(text), lead))

    def _value(self, value: Any, key: str, kind: Kind | None, depth: int) -> Any:
        if value is None or isinstance(value, bool):
            return value
        if depth > MAX_DEPTH:
            return "…"
        if isinstance(value, dict):
            return self._object(value, key, kind, depth + 1)
        if isinstance(value, list | tuple):
            if _is_table(value) and (kinds := fields.columns(value[0])):
                return [self._value(value[0], key, None, depth + 1), *self._rows(value[1:], kinds, depth)]
            return [self._value(item, key, kind, depth + 1) for item in value]
        return self._scalar(value, fields.lead(key), kind or fields.handle(key, value), depth)

    def _scalar(self, value: Any, lead: str, kind: Kind | None, depth: int) -> Any:
        written = str(value)
        if kind:
            masked = self._visit(Text(plain(written), kind=kind))
        elif isinstance(value, float) or (isinstance(value, int) and len(written) < 5):
            return value
        else:
            masked = self.string(written, lead, depth)
        return value if masked == written else masked

    def _object(self, record: dict[Any, Any], parent: str, kind: Kind | None, depth: int) -> dict[str, Any]:
        keys = [str(key) for key in record]
        held = fields.named_in(record) or kind
        beside = record.values() if any(map(_is_table, record.values())) else ()
        columns = next(filter(None, map(fields.columns, beside)), None)
        walked = {}
        for key, value, its in zip(keys, record.values(), fields.kinds_of(keys, parent), strict=True):
            name = self._visit(Text(plain(key), is_key=True))
            if columns and _is_table(value):
                walked[name] = self._rows(value, columns, depth)
            else:
                walked[name] = self._value(value, key, held if held and fields.is_value(key) else its, depth)
        return walked

    def _rows(self, rows: Sequence[Any], kinds: list[Kind | None], depth: int) -> list[Any]:
        return [
            [self._value(cell, "", kind, depth + 2) for cell, kind in zip(row, kinds, strict=True)]
            if isinstance(row, list) and len(row) == len(kinds)
            else self._value(row, "", None, depth + 1)
            for row in rows
        ]


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], list)


def _lead(before: Message, message: Message) -> str:
    """A bare answer, such as "roos" or "4821", is read with the question that it answers."""
    question, answer = before.get("content"), message.get("content")
    if message.get("role") != "user" or not (isinstance(question, str) and isinstance(answer, str)):
        return ""
    asked = (lead for lead, pattern in _QUESTIONS.items() if pattern.search(question[-200:]))
    return next(asked, "") if len(answer) <= SHORT_ANSWER else ""
