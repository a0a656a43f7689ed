"""Making, changing and removing a versioned object. Every write holds a lock on the object's row."""

from collections.abc import Callable
from typing import TypeVar

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext

from runtime.versions.merge import same
from runtime.versions.models import DRAFT, PUBLISHED, Version, Versioned
from tenants.actors import Actor
from tenants.audit.services import audit
from tenants.errors import Conflict, Invalid
from tenants.operators.roles import Role
from tenants.organisations.models import Organisation
from tenants.owned import unique_name
from tenants.schemas import Json

V = TypeVar("V", bound=Versioned)
Edit = Callable[[Json], Json]


@transaction.atomic
def versioned_create(actor: Actor, kind: type[V], data: Json, *, proposal_id: str | None = None) -> Version:
    """`data` holds the row's fields and the content. The new object is the version's `parent`."""
    actor.need(kind.capability, role=Role.EDITOR)
    fields, content = split(kind, data)
    row = kind(organisation=actor.organisation)
    _row_save(actor, row, fields)
    audit(actor, f"{kind.capability}.created", row.id)
    return _version_add(actor, row, row.prepare(actor, content, {}), proposal_id)


@transaction.atomic
def versioned_update(actor: Actor, row: V, data: Json, *, expected: int | None = None) -> Version:
    """Change the fields that `data` names. Only a change of content makes a version."""
    fields, content = split(type(row), data)
    row = locked(actor, row, Role.EDITOR, expected)
    if changed := {name: value for name, value in fields.items() if value != getattr(row, name)}:
        _row_save(actor, row, changed)
        audit(actor, f"{row.capability}.updated", row.id, fields=sorted(changed))
    return version_write(actor, row, lambda previous: previous | content) if content else row.shown


@transaction.atomic
def version_write(
    actor: Actor,
    row: V,
    edit: Edit,
    *,
    expected: int | None = None,
    fresh: bool = False,
    proposal_id: str | None = None,
) -> Version:
    """Write what `edit` makes of the content, which it must not change in place.

    A key publishes. An operator goes on in their own open draft, and an applied proposal writes a new
    one. Content that stays the same makes no version, unless a `fresh` one is asked for.
    """
    row = locked(actor, row, Role.EDITOR, expected)
    draft = None if fresh or proposal_id else own_draft(actor, row)
    start = draft or row.shown
    content = row.prepare(actor, edit(start.content), start.content)
    if not fresh and same(content, start.content):
        return start
    return draft_store(actor, draft, content) if draft else _version_add(actor, row, content, proposal_id)


def version_restore(actor: Actor, row: V, number: int, *, expected: int | None = None) -> Version:
    content = row.version_find(actor, number).content
    return version_write(actor, row, lambda _: content, expected=expected, fresh=True)


@transaction.atomic
def versioned_delete(actor: Actor, row: V) -> None:
    row = type(row).find(actor, row.id, lock=True)
    actor.need(row.capability, role=Role.ADMINISTRATOR if row.version else Role.EDITOR)
    audit(actor, f"{row.capability}.deleted", row.id)
    row.remove()


@transaction.atomic
def versioned_link(actor: Actor, row: V, organisation_id: str) -> V:
    """Give an organisation directly below a read-only copy that follows every published version."""
    row = locked(actor, row, Role.ADMINISTRATOR)
    child = Organisation.objects.filter(pk=organisation_id, parent=actor.organisation).first()
    if child is None:
        raise Invalid("organisation_id", "This is not an organisation directly below yours.")
    if row.version is None:
        raise Conflict(gettext("%(name)s has no published version to share.") % {"name": row.name})
    copy = type(row)(organisation=child, name=row.name, source=row)
    with unique_name(copy):
        copy.save(force_insert=True)
    for version in row.versions.filter(status=PUBLISHED).order_by("number"):
        _mirror(version, copy)
    audit(actor, f"{row.capability}.linked", row.id, copy_id=copy.id)
    return copy


def split(kind: type[Versioned], data: Json) -> tuple[Json, Json]:
    fields = {name: value for name, value in data.items() if name in kind.row_fields}
    return fields, {name: value for name, value in data.items() if name not in fields}


def locked(actor: Actor, row: V, role: Role, expected: int | None = None) -> V:
    """The row as it is now, once the actor is known to be allowed to write it."""
    actor.need(row.capability, role=role, on=row)
    row = type(row).find(actor, row.id, lock=True)
    if row.source_id:
        raise Conflict(
            gettext("%(name)s is a linked copy; it can only be changed in the organisation above.")
            % {"name": row.name}
        )
    if expected is not None and expected != row.version:
        raise Conflict(
            gettext("%(name)s is at version %(version)s, not %(expected)s.")
            % {"name": row.name, "version": row.version, "expected": expected}
        )
    return row


def draft_store(actor: Actor, draft: Version, content: Json) -> Version:
    draft.content = content
    draft.save()
    audit(actor, f"{draft.parent.capability}.draft.updated", draft.parent_id, version=draft.number)
    return draft


def next_number(row: Versioned) -> int:
    """Numbers are never used twice, also not those of discarded drafts."""
    row.change(last_number=row.last_number + 1)
    return row.last_number


def make_current(actor: Actor, row: Versioned, version: Version) -> Version:
    row.need_publishable(version.content)
    version.status, version.published_at = PUBLISHED, timezone.now()
    version.save()
    row.change(version=version.number, current=version)
    for copy in type(row)._default_manager.filter(source=row, deleted_at=None):
        _mirror(version, copy)
    audit(actor, f"{row.capability}.version.published", row.id, version=version.number)
    return version


def _version_add(actor: Actor, row: Versioned, content: Json, proposal_id: str | None) -> Version:
    version: Version = row.versions.model(
        parent=row,
        number=next_number(row),
        content=content,
        base=row.version,
        created_by=actor.label,
        proposal_id=proposal_id,
    )
    if not actor.user and not proposal_id:
        return make_current(actor, row, version)
    version.save()
    audit(actor, f"{row.capability}.draft.created", row.id, version=version.number)
    return version


def own_draft(actor: Actor, row: Versioned) -> Version | None:
    own = row.versions.filter(status=DRAFT, created_by=actor.label, proposal_id=None)
    return own.order_by("number").last() if actor.user else None


def _mirror(version: Version, copy: Versioned) -> None:
    names = ("number", "status", "content", "base", "created_by", "created_at", "published_at")
    mirrored = copy.versions.create(**{name: getattr(version, name) for name in names})
    copy.change(version=mirrored.number, last_number=mirrored.number, current=mirrored)


def _row_save(actor: Actor, row: Versioned, fields: Json) -> None:
    if "name" in fields and row.in_policy:
        actor.need_allowed(row.capability, fields["name"])
    row.fields_set(actor, fields)
    with unique_name(row):
        row.save(force_insert=row._state.adding)
