"""The difference between two versions' content, as a list of named changes that a person can read."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from runtime.versions.diffs import Line, lines_between
from runtime.versions.merge import by_id, same
from tenants.schemas import Json

# Gives one line for a value that it knows better, such as the name behind an id.
Describe = Callable[[Any], str | None]
Place = tuple[str, ...]

LABELS = {
    "agents": gettext_lazy("Agents"),
    "checks": gettext_lazy("Checks"),
    "credentials": gettext_lazy("Credentials"),
    "description": gettext_lazy("Description"),
    "endpoint": gettext_lazy("Endpoint"),
    "goal": gettext_lazy("Goal"),
    "input": gettext_lazy("Message"),
    "instructions": gettext_lazy("Instructions"),
    "judge_model": gettext_lazy("Judge model"),
    "live_checks": gettext_lazy("Live checks"),
    "max_turns": gettext_lazy("Most turns"),
    "memory_store": gettext_lazy("Memory store"),
    "model": gettext_lazy("Model"),
    "persona": gettext_lazy("Persona"),
    "prompt": gettext_lazy("Prompt"),
    "purpose": gettext_lazy("Purpose"),
    "scenarios": gettext_lazy("Scenarios"),
    "simulation": gettext_lazy("Simulated user"),
    "skill_md": "SKILL.md",
    "skills": gettext_lazy("Skills"),
    "steps": gettext_lazy("Steps"),
    "template": gettext_lazy("Template"),
    "title": gettext_lazy("Title"),
    "tool_mocks": gettext_lazy("Tool mocks"),
    "tool_search": gettext_lazy("Tool search"),
    "tool_variables": gettext_lazy("Tool variables"),
    "tools": gettext_lazy("Tools"),
    "variables": gettext_lazy("Variables"),
}
# Below these fields the keys are the user's own, and an empty value is a value.
VERBATIM = {"variables", "tool_variables", "tool_mocks", "endpoint"}
OPTIONAL = {"arguments", "result", "error"}  # Of a tool mock.


@dataclass(frozen=True)
class Change:
    """`lines` is worked out when asked for, so a page of a long list costs only that page."""

    place: Place
    before: Any
    after: Any
    describe: Describe
    verbatim: bool = False

    @property
    def status(self) -> str:
        return "added" if _empty(self.before) else "removed" if _empty(self.after) else "edited"

    @property
    def item_id(self) -> str | None:
        return self.after.get("id") if isinstance(self.after, dict) else None

    @property
    def lines(self) -> list[Line]:
        before, after = (
            [] if _empty(v) else list(self._outline(v, self.verbatim)) for v in (self.before, self.after)
        )
        return lines_between(before, after)

    def _outline(self, value: Any, verbatim: bool) -> Iterator[str]:
        if not verbatim and (line := self.describe(value)):
            yield from line.split("\n")
        elif isinstance(value, dict) and value:
            for key, item in value.items():
                if _worth_a_line(key, value, verbatim):
                    label = key if verbatim else LABELS.get(key, key)
                    yield from _labelled(label, item, list(self._outline(item, verbatim or key in VERBATIM)))
        elif isinstance(value, list) and value:
            for item in value:
                first, *rest = list(self._outline(item, verbatim)) or [""]
                yield from [f"• {first}", *(f"  {line}" for line in rest)]
        elif isinstance(value, str) and (not verbatim or "\n" in value):
            yield from value.split("\n")
        else:
            yield json.dumps(value, ensure_ascii=False)


def changes(before: Json, after: Json, describe: Describe = lambda value: None) -> list[Change]:
    return list(_fields(before, after, (), describe))


def _fields(before: Json, after: Json, place: Place, describe: Describe) -> Iterator[Change]:
    for key in after | before:
        old, new, label = before.get(key), after.get(key), str(LABELS.get(key, key))
        if same(old, new) or (_empty(old) and _empty(new)):
            continue
        if key in ("scenarios", "steps") and None not in (items := [by_id(old or []), by_id(new or [])]):
            yield from _items(items[0] or {}, items[1] or {}, place, describe)
        else:
            yield Change((*place, label), old, new, describe, key in VERBATIM)


def _items(before: Json, after: Json, place: Place, describe: Describe) -> Iterator[Change]:
    names = _names(before) | _names(after)
    for key in after | before:
        old, new = before.get(key), after.get(key)
        if old is None or new is None:
            yield Change((*place, names[key]), old, new, describe)
        elif not same(old, new):
            yield from _fields(old, new, (*place, names[key]), describe)
    kept = [[key for key in side if key in before and key in after] for side in (before, after)]
    if kept[0] != kept[1]:
        was, now = ([after[key].get("title") or after[key]["input"] for key in order] for order in kept)
        yield Change((*place, _("Order")), was, now, describe)


def _names(items: Json) -> dict[str, str]:
    step = _("Step %(number)d")
    return {key: item.get("title") or step % {"number": n} for n, (key, item) in enumerate(items.items(), 1)}


def _labelled(label: Any, value: Any, lines: list[str]) -> list[str]:
    if len(lines) == 1 and not isinstance(value, dict | list):
        return [f"{label}: {lines[0]}"]
    return [f"{label}:", *(f"  {line}" for line in lines)]


def _empty(value: Any) -> bool:
    return value is None or value is False or value in ("", [], {})


def _worth_a_line(key: str, record: Json, verbatim: bool) -> bool:
    if verbatim:
        return record[key] is not None or key not in OPTIONAL or (key == "result" and not record.get("error"))
    return key != "id" and not _empty(record[key])
