"""The fields of an agent's form that are more than a text."""

from typing import Any

from django import forms
from django.db.models import F, Q
from django.utils.translation import gettext as _

from runtime.patterns import MAX_MATCH, ForbiddenPattern
from runtime.versions.models import DRAFT
from tenants.actors import Actor
from tenants.console.forms import Lines
from tenants.errors import Invalid
from tenants.schemas import Json


class Patterns(Lines):
    """Live checks, one pattern to a line. A space at either end is part of a pattern."""

    held: list[Json] = []

    def __init__(self, **options: Any) -> None:
        widget = forms.Textarea({"rows": 2, "class": "mono", "spellcheck": "false"})
        super().__init__(widget=widget, required=False, **options)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(map(_line, value)) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[Json]:
        known = {_line(check): check for check in self.held}
        lines = [line for line in (value or "").replace("\r", "").split("\n") if line.strip()]
        return [known.get(line) or _check(line) for line in lines]


def pin_value(pin: Json) -> str:
    return f"{pin['id']}@{pin['version']}"


def pin_of(value: str) -> Json:
    id, _at, number = value.partition("@")
    return {"id": id, "version": int(number)}


def pin_choices(actor: Actor, kind: Any, pinned: list[Json]) -> list[tuple[str, str]]:
    """The latest version and the drafts of each, and whatever the agent has now."""
    offered = Q(parent__in=kind.visible_to(actor)) & (Q(number=F("parent__version")) | Q(status=DRAFT))
    for pin in pinned:
        offered |= Q(parent_id=pin["id"], number=pin["version"])
    versions = kind.versions.field.model.objects.filter(offered).order_by("parent__name", "-number")
    columns = versions.values_list("parent_id", "number", "parent__name", "status", "parent__version")
    return [(f"{id}@{number}", _pin_label(name, number, *rest)) for id, number, name, *rest in columns]


def in_order(chosen: list[str], before: list[str]) -> list[str]:
    """Boxes come in the order of the page. What was there keeps its place, also under a new version."""
    places = {value.partition("@")[0]: place for place, value in enumerate(before)}
    return sorted(chosen, key=lambda value: places.get(value.partition("@")[0], len(places)))


def _pin_label(name: str, number: int, status: str, latest: int | None) -> str:
    words = {"name": name, "number": number}
    if status == DRAFT:
        return _("%(name)s v%(number)d (draft)") % words
    return f"{name} v{number}" if number == latest else _("%(name)s v%(number)d (older)") % words


def _line(check: Json) -> str:
    return str(check["pattern"]).replace("\r", r"\r").replace("\n", r"\n")


def _check(pattern: str) -> Json:
    try:
        check = {"kind": "matches_pattern", "pattern": pattern, "max_match": MAX_MATCH}
        return ForbiddenPattern.parse(check).document()
    except Invalid as refusal:
        raise forms.ValidationError(f"{pattern[:60]}: {refusal.errors[0][1]}") from None
