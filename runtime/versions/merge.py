"""Three-way merge of JSON documents: what two sides changed apart is kept, and the rest is a conflict."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from runtime.versions.matching import Matcher
from tenants.schemas import Json

Side = Literal["ours", "theirs"]
Path = tuple[str, ...]
SETS = {("agents",), ("tools",)}
ABSENT: Any = object()


@dataclass(frozen=True, slots=True)
class Merged:
    """A conflict's path names a list item by its id. `content` has the preferred side there, else ours."""

    content: Json
    conflicts: list[str]


def merge(base: Json, ours: Json, theirs: Json, prefer: Side | None = None) -> Merged:
    """With `prefer`, conflicts are settled, so none is reported."""
    merger = _Merger(prefer or "ours")
    content = merger.value(base, ours, theirs, ())
    return Merged(content, [] if prefer else list(dict.fromkeys(merger.conflicts)))


def same(first: Any, second: Any) -> bool:
    """Equal as JSON, where true is not 1."""
    return first is second or (
        first == second and json.dumps(first, sort_keys=True) == json.dumps(second, sort_keys=True)
    )


def by_id(items: Any) -> Json | None:
    """The items by id, if this is a list of objects that each have their own."""
    if not isinstance(items, list) or not all(
        isinstance(i, dict) and isinstance(i.get("id"), str) for i in items
    ):
        return None
    found = {item["id"]: item for item in items}
    return found if len(found) == len(items) else None


@dataclass
class _Merger:
    prefer: Side
    conflicts: list[str] = field(default_factory=list)

    def value(self, base: Any, ours: Any, theirs: Any, path: Path) -> Any:
        sides = base, ours, theirs
        if same(base, ours) or same(base, theirs) or same(ours, theirs):
            return self.whole(*sides, path)
        if all(isinstance(side, dict) for side in sides) and base.get("id") == ours.get("id") == theirs.get(
            "id"
        ):
            return self.mapping(*sides, path)
        if all(isinstance(side, str) for side in sides):
            return self.text(*sides, path)
        if path in SETS and all(
            isinstance(side, list) and all(isinstance(m, str) for m in side) for side in sides
        ):
            return _members(*sides)
        keyed = [found for side in sides if (found := by_id(side)) is not None]
        return self.items(keyed[0], keyed[1], keyed[2], path) if len(keyed) == 3 else self.whole(*sides, path)

    def whole(self, base: Any, ours: Any, theirs: Any, path: Path) -> Any:
        if same(base, ours):
            return theirs
        if same(base, theirs) or same(ours, theirs):
            return ours
        self.conflicts.append(".".join(path))
        return ours if self.prefer == "ours" else theirs

    def mapping(self, base: Json, ours: Json, theirs: Json, path: Path) -> Json:
        merged = {
            key: self.value(
                base.get(key, ABSENT), ours.get(key, ABSENT), theirs.get(key, ABSENT), (*path, key)
            )
            for key in ours | theirs
        }
        return {key: value for key, value in merged.items() if value is not ABSENT}

    def items(self, base: Json, ours: Json, theirs: Json, path: Path) -> list[Json]:
        merged = self.mapping(base, ours, theirs, path)
        shared = base.keys() & ours.keys() & theirs.keys()
        orders = [[key for key in side if key in shared] for side in (base, ours, theirs)]
        order = self.whole(orders[0], orders[1], orders[2], path)
        # The side whose order holds leads. When that is both, what was published first stays first.
        leading, other = (theirs, ours) if order == orders[2] else (ours, theirs)
        return [merged[key] for key in _woven(list(leading), list(other), shared) if key in merged]

    def text(self, base: str, ours: str, theirs: str, path: Path) -> str:
        # Split, not splitlines: adding a last line must not count as changing the line before it.
        chunks = _chunks(base.split("\n"), ours.split("\n"), theirs.split("\n"))
        return "\n".join(line for chunk in chunks for line in self.whole(*chunk, path))


def _members(base: list[str], ours: list[str], theirs: list[str]) -> list[str]:
    removed = set(base) - (set(ours) & set(theirs))
    return [member for member in dict.fromkeys(theirs + ours) if member not in removed]


def _woven(leading: list[str], other: list[str], shared: set[str]) -> list[str]:
    """`leading`, with what only `other` has put before the shared item that follows it there."""
    known = set(leading)
    before: dict[str, list[str]] = {}
    waiting: list[str] = []
    for key in other:
        if key in shared:
            before[key], waiting = waiting, []
        elif key not in known:
            waiting.append(key)
    return [placed for key in leading for placed in (*before.get(key, ()), key)] + waiting


Lines = list[str]


def _chunks(base: Lines, ours: Lines, theirs: Lines) -> Iterator[tuple[Lines, Lines, Lines]]:
    """The three texts, cut at every line that both sides kept."""
    in_ours, in_theirs = _kept(base, ours), _kept(base, theirs)
    b = o = t = 0
    for line in sorted(in_ours.keys() & in_theirs.keys()):
        yield from _by_line(base[b:line], ours[o : in_ours[line]], theirs[t : in_theirs[line]])
        yield [base[line]], [base[line]], [base[line]]
        b, o, t = line + 1, in_ours[line] + 1, in_theirs[line] + 1
    yield from _by_line(base[b:], ours[o:], theirs[t:])


def _by_line(base: Lines, ours: Lines, theirs: Lines) -> Iterator[tuple[Lines, Lines, Lines]]:
    """Neighbouring lines that were each rewritten in place by one side do not touch."""
    rows = list(zip(base, ours, theirs, strict=False))
    in_place = len(base) == len(ours) == len(theirs) and all(b in (o, t) for b, o, t in rows)
    if in_place:
        yield from (([b], [o], [t]) for b, o, t in rows)
    else:
        yield base, ours, theirs


def _kept(base: Lines, side: Lines) -> dict[int, int]:
    blocks = Matcher(base, side).get_matching_blocks()
    return {block.a + offset: block.b + offset for block in blocks for offset in range(block.size)}
