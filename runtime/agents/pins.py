"""The prompt and skill versions that an agent version names. Only a draft may name drafts."""

from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any

from django.db.models import Q
from django.utils.translation import gettext as _

from runtime.prompts.models import Prompt
from runtime.skills.models import Skill
from runtime.versions.models import Version, Versioned
from tenants.errors import Invalid
from tenants.schemas import Json


@dataclass(frozen=True)
class Pinned:
    """`version` is None for a draft that has been discarded, or published under another number."""

    field: str
    row: Versioned
    number: int
    version: Version | None

    @property
    def loss(self) -> str:
        return f"Draft {self.number} of {self.row.name} is gone. Give the agent another version of it."

    @property
    def outdated(self) -> bool:
        return not self.row.deleted_at and self.number < (self.row.version or 0)


def pins_of(content: Json) -> list[Pinned]:
    skills = {f"skills.{index}": pin for index, pin in enumerate(content["skills"])}
    return _resolved(Prompt, {"prompt": content["prompt"]} if content["prompt"] else {}) + _resolved(
        Skill, skills
    )


def need_published_pins(content: Json) -> None:
    for pin in pins_of(content):
        if pin.version is None:
            raise Invalid(f"{pin.field}.version", pin.loss)
        if pin.version.is_draft:
            raise Invalid(
                f"{pin.field}.version",
                _("Publish version %(number)s of %(name)s first.")
                % {"number": pin.number, "name": pin.row.name},
            )


def _resolved(kind: Any, pins: dict[str, Json]) -> list[Pinned]:
    if not pins:
        return []
    rows = kind.objects.in_bulk([pin["id"] for pin in pins.values()])
    wanted = reduce(or_, (Q(parent_id=pin["id"], number=pin["version"]) for pin in pins.values()))
    versions = {version.parent_id: version for version in kind.versions.field.model.objects.filter(wanted)}
    return [
        Pinned(field, rows[pin["id"]], pin["version"], versions.get(pin["id"])) for field, pin in pins.items()
    ]
