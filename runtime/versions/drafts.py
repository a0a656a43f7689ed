"""Editing, publishing and discarding drafts."""

from django.db import transaction
from django.utils.translation import gettext as _

from runtime.versions.merge import Merged, Side, merge, same
from runtime.versions.models import DRAFT, Version, Versioned
from runtime.versions.services import (
    Edit,
    draft_store,
    locked,
    make_current,
    next_number,
    own_draft,
    version_write,
)
from tenants.actors import Actor
from tenants.audit.services import audit
from tenants.errors import Conflict
from tenants.operators.roles import Role

SIDES: dict[str | None, Side] = {"draft": "ours", "published": "theirs"}


class MergeConflict(Conflict):
    def __init__(self, paths: list[str]) -> None:
        super().__init__(f"A newer version changed the same parts: {', '.join(paths[:20])}.")
        self.paths = paths


@transaction.atomic
def draft_edit(actor: Actor, row: Versioned, number: int, edit: Edit) -> Version:
    """`edit` gets the draft as it is now, under the lock, so it can merge with another editor's work."""
    row = locked(actor, row, Role.EDITOR)
    draft = _draft(actor, row, number)
    content = row.prepare(actor, edit(draft.content), draft.content)
    return draft if same(content, draft.content) else draft_store(actor, draft, content)


def version_edited(actor: Actor, row: Versioned, number: int | None) -> Version:
    """What an editor starts from: that draft while it is one, else their own, else what the object shows."""
    named = row.versions.filter(status=DRAFT, number=number).first() if number else None
    return named or own_draft(actor, row) or row.shown


@transaction.atomic
def draft_write(actor: Actor, row: Versioned, number: int | None, edit: Edit) -> Version:
    """Edit `version_edited`, so that work goes on when its draft was published or discarded meanwhile."""
    row = locked(actor, row, Role.EDITOR)
    start = version_edited(actor, row, number)
    return draft_edit(actor, row, start.number, edit) if start.is_draft else version_write(actor, row, edit)


def draft_merged(row: Versioned, draft: Version, prefer: Side | None = None) -> Merged:
    """What publishing would make of the draft: `ours` is the draft, `theirs` the published version."""
    if draft.base == row.version:
        return Merged(draft.content, [])
    base = row.versions.get(number=draft.base).content if draft.base else {}
    return merge(base, draft.content, row.content, prefer)


def state_of(row: Versioned, draft: Version) -> str:
    """Changes whenever publishing the draft would give something else."""
    return f"{row.version}/{draft.updated_at.timestamp()}"


@transaction.atomic
def draft_publish(
    actor: Actor, row: Versioned, number: int, prefer: Side | None = None, *, seen: str | None = None
) -> Version:
    """With `seen`, the `state_of` that a person reviewed, nothing that they did not see is published."""
    row = locked(actor, row, Role.ADMINISTRATOR)
    draft = _draft(actor, row, number)
    if seen not in (None, state_of(row, draft)):
        raise Conflict(_("The draft or the published version changed meanwhile. Read the changes again."))
    merged = draft_merged(row, draft, prefer)
    if merged.conflicts:
        raise MergeConflict(merged.conflicts)
    draft.content = row.prepare(actor, merged.content, row.content if row.version else {})
    if draft.base != row.version:
        draft.number, draft.base = next_number(row), row.version
    return make_current(actor, row, draft)


@transaction.atomic
def draft_discard(actor: Actor, row: Versioned, number: int) -> None:
    """An object that was never published goes with its last draft."""
    row = locked(actor, row, Role.EDITOR)
    _draft(actor, row, number).delete()
    audit(actor, f"{row.capability}.draft.discarded", row.id, version=number)
    if not row.versions.exists():
        row.remove()


def _draft(actor: Actor, row: Versioned, number: int) -> Version:
    version = row.version_find(actor, number)
    if not version.is_draft:
        raise Conflict(
            _("Version %(number)s of %(name)s is published, and cannot change.")
            % {"number": number, "name": row.name}
        )
    return version
