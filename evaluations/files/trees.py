"""Plain values that remember their line and how they were written."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from evaluations.files.sources import Place


class Mark(NamedTuple):
    place: Place
    written: str | None = None


class Mapping(dict[str, Any]):
    __slots__ = ("marks", "place")

    def __init__(self, place: Place) -> None:
        self.place = place
        self.marks: dict[Any, Mark] = {}

    def put(self, key: str, value: Any, mark: Mark | None = None) -> None:
        self[key], self.marks[key] = value, mark or Mark(self.place)

    def absorb(self, other: "Mapping") -> None:
        self.update(other)
        self.marks.update(other.marks)


class Sequence(list[Any]):
    __slots__ = ("marks", "place")

    def __init__(self, place: Place) -> None:
        self.place = place
        self.marks: dict[Any, Mark] = {}

    def add(self, value: Any, mark: Mark) -> None:
        self.marks[len(self)] = mark
        self.append(value)


def mapping_of(place: Place, **items: Any) -> Mapping:
    mapping = Mapping(place)
    for key, value in items.items():
        mapping.put(key, value)
    return mapping


def sequence_of(place: Place, items: Iterable[Mapping]) -> Sequence:
    sequence = Sequence(place)
    for item in items:
        sequence.add(item, Mark(item.place))
    return sequence


def place_of(node: Mapping | Sequence, key: Any) -> Place:
    return node.marks[key].place if key in node.marks else node.place


def as_written(node: Any, key: Any) -> Any:
    """The text behind a value that was read as a number, a boolean or null; else the value."""
    mark = getattr(node, "marks", {}).get(key)
    return mark.written if mark and mark.written is not None else node[key]
