"""The one versioning mechanism, shared by agents, prompts, skills and suites."""

from typing import TYPE_CHECKING, Any, ClassVar, Self

from django.db import models
from django.utils import timezone

from tenants.actors import Actor
from tenants.columns import Document, Id, Text
from tenants.errors import Invalid, NotFound
from tenants.owned import Owned, newest_first
from tenants.schemas import Json

DRAFT, PUBLISHED = "draft", "published"


class Version(models.Model):
    """Immutable once published. A concrete class adds `parent`, with the related name `versions`."""

    number = models.PositiveIntegerField()
    status = Id(default=DRAFT)
    content = Document()
    base = models.PositiveIntegerField(null=True)
    created_by = Id()
    proposal_id = Id(null=True)  # Set when the draft was written for a proposal or a trial.
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(auto_now=True)
    published_at = models.DateTimeField(null=True)

    if TYPE_CHECKING:
        parent: Any
        parent_id: str

    class Meta:
        abstract = True
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["parent", "number"], name="%(class)s_number")]

    @property
    def is_draft(self) -> bool:
        return bool(self.status == DRAFT)


class Versioned(Owned):
    """A concrete class adds `current`, a key to its latest published version, and `prepare`."""

    capability: ClassVar[str]
    in_policy: ClassVar[bool] = True  # Whether policies name this kind, under its capability.
    row_fields: ClassVar[tuple[str, ...]] = ("name",)  # Changed in place, without a version.

    name = Text()
    version = models.PositiveIntegerField(null=True)
    last_number = models.PositiveIntegerField(default=0)
    source = models.ForeignKey("self", models.SET_NULL, null=True, related_name="copies")
    deleted_at = models.DateTimeField(null=True)

    if TYPE_CHECKING:
        current: Any
        source_id: str | None
        versions: Any

    class Meta(Owned.Meta):
        abstract = True
        indexes = [newest_first("%(class)s")]
        constraints = [
            models.UniqueConstraint(
                fields=["organisation", "name"], condition=models.Q(deleted_at=None), name="%(class)s_name"
            )
        ]

    def __str__(self) -> str:
        return str(self.name)

    @classmethod
    def reach(cls, actor: Actor) -> models.Q:
        reach = models.Q(deleted_at=None) & (actor.allowed(cls.capability) if cls.in_policy else models.Q())
        return reach if actor.sees_drafts else reach & models.Q(version__isnull=False)

    @classmethod
    def listed(cls, actor: Actor) -> models.QuerySet[Self]:
        return cls.visible_to(actor).select_related("current")

    @classmethod
    def shown_content(cls) -> models.Subquery:
        """`content`, for the database. "published" sorts after "draft"."""
        versions = cls.versions.field.model.objects.filter(parent=models.OuterRef("pk"))
        return models.Subquery(versions.order_by("-status", "-number").values("content")[:1])

    @classmethod
    def newest_drafts(cls) -> Any:
        """Prefetches `shown` for the objects that were never published."""
        drafts = cls.versions.field.model.objects.filter(parent__current=None).order_by("-number")
        return models.Prefetch("versions", drafts[:1], "newest_draft")

    def prepare(self, actor: Actor, content: Json, previous: Json) -> Json:
        """Validate and complete content. References are checked only where they differ from `previous`."""
        raise NotImplementedError

    def need_publishable(self, content: Json) -> None:
        """Refuse prepared content that a draft may hold, but a published version may not."""

    def fields_set(self, actor: Actor, fields: Json) -> None:
        """Take new values for `row_fields`. A kind may refuse them."""
        for name, value in fields.items():
            setattr(self, name, value)

    def remove(self) -> None:
        """The row stays, since older versions, runs and conversations point at it."""
        for row in (self, *self.copies.all()):  # type: ignore[attr-defined]
            row.change(deleted_at=timezone.now())

    @property
    def shown(self) -> Version:
        """The latest published version; for an object that has none, its newest draft."""
        return self.current or (getattr(self, "newest_draft", None) or self.versions.order_by("-number"))[0]

    @property
    def content(self) -> Json:
        return self.shown.content

    def versions_for(self, actor: Actor) -> models.QuerySet[Any]:
        versions = self.versions.order_by("number")
        return versions if actor.sees_drafts else versions.filter(status=PUBLISHED)

    def version_find(self, actor: Actor, number: int | None, *, field: str | None = None) -> Version:
        """That version, or with no number the latest published one."""
        version = self.current if number is None else self.versions_for(actor).filter(number=number).first()
        if version is None:
            message = f"{self.name} has no {'published version' if number is None else f'version {number}'}."
            raise Invalid(field, message) if field else NotFound(message)
        return version


def current_version(model: str) -> Any:
    return models.ForeignKey(model, models.SET_NULL, null=True, related_name="+")


def parent_of(model: type[Versioned]) -> Any:
    return models.ForeignKey(model, models.CASCADE, related_name="versions", db_index=False)
