"""Imports from the console: the page stores the file, and a worker reads it."""

import logging
from collections.abc import Iterable
from contextlib import suppress

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from runtime.traffic.conversations import line_read
from runtime.traffic.imports import IMPORTED, Importer
from runtime.traffic.intake import intake_lock, need_sender
from runtime.traffic.lines import batches_read
from runtime.traffic.models import UNFINISHED, Upload, UploadPart
from runtime.traffic.schemas import ImportReport
from tenants.actors import Actor
from tenants.audit.services import audit
from tenants.background import DATABASE_DOWN
from tenants.errors import Invalid, Refusal
from tenants.form_limits import MAX_UPLOAD_BYTES
from tenants.organisations.models import Organisation
from tenants.work import RELEASED, LeaseLost, claimed_in_turn, enqueue

logger = logging.getLogger(__name__)


def unfinished() -> QuerySet[Upload]:
    return Upload.objects.filter(status__in=UNFINISHED).order_by("id")


@transaction.atomic
def upload_create(actor: Actor, name: str, chunks: Iterable[bytes]) -> Upload:
    need_sender(actor)
    upload = Upload.objects.create(organisation=actor.organisation, name=name, created_by=actor.label)
    for first, lines in batches_read(chunks):
        upload.size += len(content := b"\n".join(lines))
        if upload.size > MAX_UPLOAD_BYTES:
            raise Invalid("file", _("The file holds more than 2 GiB. Split it, or send it to the API."))
        UploadPart.objects.create(upload=upload, first_line=first, content=content)
    upload.change(size=upload.size)
    audit(actor, IMPORTED, upload.id)
    enqueue(uploads_work)
    return upload


def uploads_work() -> None:
    for upload in claimed_in_turn(unfinished()):
        with suppress(LeaseLost):
            _finish(upload, _import(upload))


def uploads_forget(organisation: Organisation, subject_id: str) -> None:
    """Under the intake lock: blank the person's lines in the files that are still waiting."""
    parts = UploadPart.objects.filter(upload__organisation=organisation)
    for part_id in list(parts.values_list("id", flat=True)):
        lines = parts.get(pk=part_id).lines
        if (kept := [b"" if _is_about(line, subject_id) else line for line in lines]) != lines:
            parts.filter(pk=part_id).update(content=b"\n".join(kept))


def _is_about(line: bytes, subject_id: str) -> bool:
    try:
        return str(line_read(line).get("subject_id")).strip() == subject_id
    except Refusal:
        return subject_id.encode() in line


def _import(upload: Upload) -> str:
    """The status that it ends in. When the database fails, the lease runs out and another loop goes on."""
    importer = Importer(Actor(upload.organisation), ImportReport.model_validate(upload))
    try:
        while _part_import(upload, importer):
            pass
    except (LeaseLost, *DATABASE_DOWN):
        raise
    except Exception:
        logger.exception("Upload %s failed", upload.id)
        return "errored"
    return "partial" if upload.refused else "completed"


@transaction.atomic
def _part_import(upload: Upload, importer: Importer) -> bool:
    intake_lock(upload.organisation_id)
    upload.need_lease()
    part = upload.parts.order_by("id").first()
    if part is None:
        return False
    importer.actor.organisation.refresh_from_db(fields=["tracing_enabled"])
    importer.take(part.first_line, part.lines)
    counts = importer.report.model_dump() | {"refused": importer.report.refused}
    upload.change(status="running", done=upload.done + len(part.content), **counts)
    part.delete()
    return True


@transaction.atomic
def _finish(upload: Upload, status: str) -> None:
    intake_lock(upload.organisation_id)
    upload.need_lease()
    upload.parts.all().delete()
    upload.change(status=status, **RELEASED)
