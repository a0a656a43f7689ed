"""The base of every row that belongs to an organisation."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, ClassVar, Self

from django.db import IntegrityError, models
from django.utils import timezone
from django.utils.translation import gettext as _

from tenants.columns import Id
from tenants.errors import Conflict, Invalid, NotFound
from tenants.ids import new_id

if TYPE_CHECKING:
    from tenants.actors import Actor


class Identified(models.Model):
    prefix: ClassVar[str]

    id = Id(primary_key=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True
        default_permissions: ClassVar[tuple[str, ...]] = ()

    def __init__(self, *values: Any, **fields: Any) -> None:
        if not values and "id" not in fields:
            fields["id"] = new_id(self.prefix)
        super().__init__(*values, **fields)

    def change(self, **fields: Any) -> None:
        """Write these fields and no others, so that a concurrent write to the rest survives."""
        for name, value in fields.items():
            setattr(self, name, value)
        self.save(update_fields=list(fields))


class Owned(Identified):
    """Every id that comes in resolves through `visible_to`, so tenancy fails closed.

    The column has no index of its own: each table declares the one that its lists need.
    """

    organisation = models.ForeignKey("tenants.Organisation", models.CASCADE, related_name="+", db_index=False)

    class Meta(Identified.Meta):
        abstract = True

    @classmethod
    def reach(cls, actor: "Actor") -> models.Q:
        """Which of its own organisation's rows the actor may see."""
        return models.Q()

    @classmethod
    def visible_to(cls, actor: "Actor") -> models.QuerySet[Self]:
        return cls._default_manager.filter(cls.reach(actor), organisation=actor.organisation)

    @classmethod
    def find(
        cls, actor: "Actor", id: str, *, field: str | None = None, lock: bool = False, **where: Any
    ) -> Self:
        """An id from a path is missing as 404; one from a body, named by `field`, as 422."""
        rows = cls.visible_to(actor).filter(pk=id, **where)
        row = (rows.select_for_update(of=["self"], no_key=True) if lock else rows).first()
        if row is None:
            message = _("There is no %(kind)s %(id)s.") % {"kind": cls._meta.verbose_name, "id": id[:200]}
            raise Invalid(field, message) if field else NotFound(message)
        return row


def newest_first(table: str) -> models.Index:
    return models.Index(fields=["organisation", "-id"], name=f"{table}_newest")


@contextmanager
def unique_name(row: Any) -> Iterator[None]:
    """Around saving a row. The constraint decides, so two writers cannot both get the name."""
    try:
        yield
    except IntegrityError:
        words = {"name": row.name, "kind": row._meta.verbose_name}
        raise Conflict(_("The name %(name)s is taken by another %(kind)s.") % words) from None
