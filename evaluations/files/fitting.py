"""Validate what a person typed. The schema says where text, a number or a yes is meant."""

import re
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from evaluations.files.sources import Place
from evaluations.files.trees import Mapping, Sequence, as_written, place_of
from tenants.errors import Invalid
from tenants.schemas import Schema

S = TypeVar("S", bound=Schema)
_ROUNDS = 10
_YES_OR_NO = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
# 1,500 and 1.500 are read differently around the world, so those are left to be refused.
_DECIMAL = re.compile(
    r"[0-9]{1,15}|0?[.,][0-9]+|[0-9]{1,15}[.,](?![0-9]{3}$)[0-9]+|[0-9]([.,][0-9]+)?[eE][-+]?[0-9]+"
)


def plain_name(text: str) -> str:
    return re.sub(r"[\s_-]+", "_", text.strip().lower())


def fit(schema: type[S], tree: Mapping) -> S:
    """Parse, or raise `Invalid` with the place of every wrong field."""
    for _ in range(_ROUNDS):
        if not sum(_repair(tree, error) for error in _errors(schema, tree)):
            break
    try:
        return schema.parse(tree)
    except Invalid as refusal:
        raise located(refusal, tree) from None


def located(refusal: Invalid, tree: Mapping) -> Invalid:
    errors = [(path, _explained(tree, path, message)) for path, message in refusal.errors]
    return Invalid(*errors[0], *errors[1:])


def _explained(tree: Mapping, path: str, message: str) -> str:
    node: Any = tree
    place = Place(tree.place.file)
    for part in path.split("."):
        key = int(part) if isinstance(node, list) and part.isdecimal() else part
        if not isinstance(node, Mapping | Sequence) or key not in node.marks:
            break
        node, place = node[key], place_of(node, key)  # type: ignore[index]
    if isinstance(node, str) and _wants_number(message):
        message += f", not “{node[:40]}”. Write it as 1500 or 1.5, without a unit or thousands separator"
    return f"{place}: {message}"


def _wants_number(message: str) -> bool:
    return message.endswith((" number", " integer"))


def _errors(schema: type[Schema], tree: Mapping) -> list[ErrorDetails]:
    try:
        schema.model_validate(tree)
    except ValidationError as error:
        return error.errors(include_url=False)
    return []


def _repair(tree: Mapping, error: ErrorDetails) -> bool:
    parent, key = _holder(tree, error["loc"])
    if parent is None or error["type"] == "missing":
        return False
    if error["type"] == "extra_forbidden":
        return key == error["loc"][-1] and _rename(parent, key)
    if error["type"].startswith("union_tag"):
        return _repair_kind(parent[key])
    # A field left empty takes its default. Dropping a mocked tool would have it really called.
    if parent[key] is None and isinstance(parent, Mapping) and error["loc"][-2:-1] != ("tool_mocks",):
        del parent[key], parent.marks[key]
        return True
    before, parent[key] = parent[key], _meant(error, parent[key], as_written(parent, key))
    return parent[key] is not before


def _holder(tree: Mapping, location: tuple[Any, ...]) -> tuple[Any, Any]:
    """The container and key that an error is about. A location also holds union tags."""
    node: Any = tree
    parent = key = None
    for part in location:
        if (isinstance(node, dict) and part in node) or (isinstance(node, list) and isinstance(part, int)):
            parent, key, node = node, part, node[part]
    return parent, key


def _rename(mapping: Any, key: str) -> bool:
    name = plain_name(key)
    if not isinstance(mapping, Mapping) or name in mapping:
        return False
    mapping.put(name, mapping.pop(key), mapping.marks.pop(key))
    return True


def _repair_kind(check: Any) -> bool:
    if not isinstance(check, Mapping):
        return False
    renamed = sum(_rename(check, key) for key in list(check))
    if isinstance(kind := check.get("kind"), str):
        check["kind"] = plain_name(kind)
    return bool(renamed) or check.get("kind") != kind


def _meant(error: ErrorDetails, value: Any, written: Any) -> Any:
    problem = error["type"]
    if problem == "string_type":
        return written
    if problem == "int_type" and isinstance(value, float) and value.is_integer():
        return int(value)
    if not isinstance(value, str):
        return value
    text = value.strip()
    if problem == "bool_type":
        return _YES_OR_NO.get(text.lower(), value)
    if problem == "literal_error" and plain_name(text) != value:
        return plain_name(text)
    if _wants_number(error["msg"]) and _DECIMAL.fullmatch(text):
        return int(text) if text.isdigit() else float(text.replace(",", "."))
    return [value] if problem == "list_type" else value
