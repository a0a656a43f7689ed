from django.db import models

from tenants.columns import Document, Id, Text


class Replay(models.Model):
    """The first answer to a request that carried an Idempotency-Key."""

    id = Id(primary_key=True)  # A hash of the caller, the route and the header.
    request_hash = Id()
    organisation_id = Id()
    subject_id = Text(null=True)
    answer = Document()
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        default_permissions = ()
