"""What a promptfoo config points at: `file://` names among the uploads, and `$ref` within itself."""

from typing import Any

from evaluations.files.documents import tree_read
from evaluations.files.sources import TABLES, TREES, Place, Reading, Source
from evaluations.files.trees import Mapping

_READABLE = (*TREES, *TABLES, ".txt", ".md", ".j2")


class Unsupported(Exception):
    """Why one prompt, test or assertion cannot be carried over."""


def is_file(value: Any) -> bool:
    return isinstance(value, str) and value.startswith("file://")


def names_a_file(value: str) -> bool:
    """A prompt or a list of tests may be a bare path."""
    return is_file(value) or (len(value.split()) == 1 and value.endswith((*_READABLE, ".js", ".ts", ".py")))


def files(reference: str, reading: Reading) -> list[Source]:
    name = reference.removeprefix("file://")
    if "://" in name:
        raise Unsupported(f"{name} is an address, and an import fetches nothing")
    if not name.lower().endswith(_READABLE):
        raise Unsupported(f"{name} is a script or another file that an import does not read")
    if not (found := reading.find(name)):
        raise Unsupported(f"the file {name} was not sent along")
    return found


def content(reference: str, reading: Reading) -> Any:
    source = files(reference, reading)[0]
    if source.suffix in TREES:
        return tree_read(source, reading)
    reading.spend(1, len(source.data))
    return source.text().replace("\r\n", "\n").strip()


def followed(node: Any, root: Mapping) -> Any:
    """The target of `{$ref: '#/a/b'}`; any other value as it is."""
    if not (isinstance(node, Mapping) and "$ref" in node):
        return node
    pointer, target = str(node["$ref"]), root
    for part in pointer.removeprefix("#/").split("/"):
        if not (pointer.startswith("#/") and isinstance(target, Mapping) and part in target):
            raise Unsupported(f"$ref {pointer} points at nothing in this file")
        target = target[part]
    return target


def report(reading: Reading, place: Place, what: str, reason: Exception | str) -> None:
    reading.warn(place, f"{what} was left out: {reason}.")
