"""What every kind of change has."""

from typing import Annotated, ClassVar

from django.db.models import Q
from django.utils.translation import gettext as _
from pydantic import StringConstraints

from improvements.proposals.models import Proposal
from runtime.memory.models import Memory
from runtime.skills.models import Skill
from runtime.versions.merge import same
from runtime.versions.models import Version, Versioned
from runtime.versions.services import version_write
from tenants.actors import Actor
from tenants.errors import Invalid
from tenants.schemas import Json, LongText, Schema

ALL_LEVELS = ("propose", "draft", "publish")
Words = Annotated[LongText, StringConstraints(min_length=1)]
Written = Version | Memory


def changes_nothing() -> Invalid:
    return Invalid("change", _("This change would change nothing."))


class Change(Schema):
    """`replacing` names the fields that only hold for the target's version that was read."""

    kind: ClassVar[str]
    capabilities: ClassVar[tuple[str, ...]]
    levels: ClassVar[tuple[str, ...]] = ("propose",)
    replacing: ClassVar[tuple[str, ...]] = ()
    takes_effect: ClassVar[bool] = False  # It writes no draft, so an operator must be an administrator.

    @classmethod
    def replaces(cls, change: Json | None) -> bool:
        return any((change or {}).get(name) is not None for name in cls.replacing)

    def write(self, actor: Actor, proposal: Proposal) -> list[Written]:
        raise NotImplementedError


class Revision(Change):
    """A new version of the proposal's target."""

    target: ClassVar[type[Versioned]]

    def edit(self, actor: Actor, content: Json) -> Json:
        raise NotImplementedError

    def write(self, actor: Actor, proposal: Proposal) -> list[Written]:
        return [self.draft(actor, self.target.find(actor, proposal.target_id), proposal.id)]

    def draft(self, actor: Actor, row: Versioned, proposal_id: str) -> Version:
        if same(self.edit(actor, row.content), row.content):
            raise changes_nothing()
        return version_write(actor, row, lambda content: self.edit(actor, content), proposal_id=proposal_id)


def skills_named(actor: Actor, names: list[str]) -> list[Skill]:
    """Those that exist, found by name or id, also when they are only a draft."""
    skills = Skill.objects.filter(organisation=actor.organisation, deleted_at=None)
    return list(skills.filter(Q(name__in=names) | Q(id__in=names)).order_by("id")) if names else []
