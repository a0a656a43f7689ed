"""Names for the ids in versions, for people who read them."""

from collections.abc import Iterable
from typing import Any

from runtime.agents.models import Agent
from runtime.memory.models import MemoryStore
from runtime.prompts.models import Prompt
from runtime.skills.models import Skill
from runtime.versions.changes import Describe
from runtime.versions.models import Version
from tenants.actors import Actor
from tenants.operators.names import names_of


def reference_names(actor: Actor) -> Describe:
    """Describes an id, or a pinned version, by its name. A kind is read once, when first met."""
    kinds: dict[str, Any] = {kind.prefix: kind for kind in (Agent, Prompt, Skill, MemoryStore)}
    names: dict[str, str] = {}

    def describe(value: Any) -> str | None:
        if isinstance(value, dict) and value.keys() == {"id", "version"}:
            return f"{describe(value['id']) or value['id']} v{value['version']}"
        if not isinstance(value, str):
            return None
        if kind := kinds.pop(value.partition("_")[0], None):
            names.update(kind.objects.filter(organisation=actor.organisation).values_list("id", "name"))
        return names.get(value)

    return describe


def with_authors(actor: Actor, versions: Iterable[Version]) -> list[Any]:
    """The versions, each with an `author`: a person's or a key's name."""
    rows: list[Any] = list(versions)
    # A linked copy's versions were written by keys of the organisation above, whose names are its own.
    names = names_of((version.created_by for version in rows), organisation=actor.organisation)
    for version in rows:
        version.author = names[version.created_by]
    return rows
