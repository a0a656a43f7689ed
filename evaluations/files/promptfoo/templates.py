"""The part of promptfoo's templates that is plain substitution. Nothing is ever evaluated."""

import json
import re
from typing import Any, NamedTuple

from evaluations.files.promptfoo.references import Unsupported
from evaluations.files.sources import Place, Reading
from evaluations.files.trees import as_written
from tenants.schemas import Json

PLACEHOLDER = re.compile(r"\{\{-?([^{}]{1,200}?)-?\}\}")
_EXPRESSION = re.compile(r"(\w+)((?:\.\w+|\|(?:dump|load|trim|upper|lower|safe))*)")
_OPERATION = re.compile(r"[.|]\w+")
_LOOP = re.compile(r"\{%-?\s*for\s")
_END_LOOP = re.compile(r"endfor\s*-?%\}")
_BARE_DUMP = re.compile(r"(:\s{0,20})\{\{([^{}|]{1,200})\|\s*dump\s*\}\}")


class Prompt(NamedTuple):
    place: Place
    messages: list[str]
    system: str = ""
    is_conversation: bool = False


class Later:
    """Stands for a variable that promptfoo fills with an earlier answer."""


def text_of(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def render(template: str, variables: Json, place: Place, reading: Reading) -> str:
    if "{%" in template or "{#" in template:
        raise Unsupported("it has template logic, which is never run")

    def substitute(match: re.Match[str]) -> str:
        text = text_of(_value(match[1], variables, place, reading))
        reading.spend(0, len(text) + 1)
        return text

    reading.spend(1, len(template))
    return PLACEHOLDER.sub(substitute, template)


def _value(expression: str, variables: Json, place: Place, reading: Reading) -> Any:
    parsed = _EXPRESSION.fullmatch(re.sub(r"[\s()]", "", expression))
    if not parsed or parsed[1] in ("env", "_conversation"):
        raise Unsupported(f"{{{{{expression}}}}} is more than a variable, and is never run")
    name = parsed[1]
    if variables.get(name) is None:
        reading.warn(place, f"The variable {name} has no value here and was left empty, as promptfoo does.")
        return ""
    if variables[name] is Later:
        raise Unsupported(f"{name} is an earlier answer (storeOutputAs), which only a run can know")
    value = variables[name]
    for operation in _OPERATION.findall(parsed[2]):
        value = _apply(operation, value)
        reading.spend(0, len(text_of(value)))
    return value if parsed[2] else as_written(variables, name)


def _apply(operation: str, value: Any) -> Any:
    try:
        if operation.startswith("."):
            return value[operation[1:]]
        filters: Json = {"|load": json.loads, "|trim": str.strip, "|upper": str.upper, "|lower": str.lower}
        if operation == "|dump":
            return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        return filters[operation](value) if operation in filters else value
    except (TypeError, KeyError, ValueError, RecursionError):
        raise Unsupported(f"{operation} does not apply to the variable's value") from None


def prompt_parse(text: str, place: Place, reading: Reading) -> Prompt:
    """A chat prompt is parsed before it is filled in, so that a quote in a value cannot break it."""
    if not re.match(r"\s*\[\s*\{", text):
        return Prompt(place, [text])
    loop, ends = _LOOP.search(text), list(_END_LOOP.finditer(text))
    looped = text[loop.start() : ends[-1].end()] if loop and ends else ""
    try:
        messages = json.loads(_BARE_DUMP.sub(r'\1"{{\2}}"', text.replace(looped, "")))
    except (ValueError, RecursionError):
        raise Unsupported("it is a chat prompt that only its template logic makes valid JSON") from None
    if looped and "_conversation" not in looped:
        reading.warn(place, "The messages that this prompt's loop writes were left out: logic is never run.")
    return chat_prompt(messages, place, reading)._replace(is_conversation="_conversation" in looped)


def chat_prompt(messages: list[Any], place: Place, reading: Reading) -> Prompt:
    if not all(isinstance(message, dict) and isinstance(message.get("content"), str) for message in messages):
        raise Unsupported("one of its messages is not plain text")

    def said_by(*roles: str) -> list[str]:
        return [message["content"] for message in messages if message.get("role") in roles]

    if said_by("assistant", "tool"):
        reading.warn(
            place, "The prompt's assistant messages were left out: in a run the agent writes its own."
        )
    return Prompt(place, said_by("user"), "\n\n".join(said_by("system", "developer")))
