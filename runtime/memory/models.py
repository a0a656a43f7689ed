from django.db import models

from tenants.actors import Actor
from tenants.columns import Id, Text
from tenants.owned import Owned, newest_first


class MemoryStore(Owned):
    prefix = "mst"

    name = Text()

    class Meta(Owned.Meta):
        constraints = [models.UniqueConstraint(fields=["organisation", "name"], name="memory_store_name")]

    def __str__(self) -> str:
        return str(self.name)


class Memory(Owned):
    """A fact or an episode. Without a subject it is shared."""

    prefix = "mem"

    store = models.ForeignKey(MemoryStore, models.CASCADE, related_name="records", db_index=False)
    kind = Id()
    text = Text()
    subject_id = Text(null=True)
    agent_id = Id(null=True)  # The agent that remembered it.

    class Meta(Owned.Meta):
        verbose_name = "memory record"
        indexes = [
            newest_first("memory"),
            models.Index(fields=["store", "subject_id", "-id"], name="memory_of"),
        ]

    @classmethod
    def reach(cls, actor: Actor) -> models.Q:
        return (
            models.Q(subject_id=None) | models.Q(subject_id=actor.subject_id) if actor.subject else models.Q()
        )
