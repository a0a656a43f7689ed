from django.db import models

from tenants.columns import Document, Id, Text
from tenants.owned import Owned, newest_first
from tenants.work import Leased

UNFINISHED = ("queued", "running")


class Upload(Owned, Leased):
    """A file sent through the console. It waits in the database, as the worker may be on another machine."""

    prefix = "upl"

    name = Text()
    created_by = Id()
    status = Id(default="queued")
    size = models.BigIntegerField(default=0)
    done = models.BigIntegerField(default=0)
    imported = models.BigIntegerField(default=0)
    skipped = models.BigIntegerField(default=0)
    refused = models.BigIntegerField(default=0)
    errors = Document(default=list)

    class Meta(Owned.Meta):
        indexes = [
            newest_first("upload"),
            models.Index(fields=["id"], condition=models.Q(status__in=UNFINISHED), name="upload_unfinished"),
        ]

    @property
    def is_finished(self) -> bool:
        return self.status not in UNFINISHED


class UploadPart(models.Model):
    """Whole lines. A part is deleted in the transaction that stores its conversations."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="parts")
    first_line = models.BigIntegerField()
    content = models.BinaryField()

    class Meta:
        default_permissions = ()

    @property
    def lines(self) -> list[bytes]:
        return bytes(self.content).split(b"\n")
