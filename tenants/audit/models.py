from django.db import models

from tenants.columns import Document, Id
from tenants.owned import Owned, newest_first

TURN_MADE = "responses.created"


class AuditEntry(Owned):
    """Who did what to which id. It never holds user text."""

    prefix = "aud"

    actor = Id()
    action = Id()
    target_id = Id()
    details = Document(default=dict)

    class Meta(Owned.Meta):
        indexes = [
            newest_first("audit"),
            models.Index(fields=["target_id"], name="audit_of_target"),
            models.Index(fields=["actor", "-id"], name="audit_of_actor"),
            # Turns are nearly all of the table, and are found quickly without an index.
            models.Index(
                fields=["organisation", "-id"],
                condition=~models.Q(action=TURN_MADE),
                name="audit_without_turns",
            ),
        ]
