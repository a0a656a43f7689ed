from datetime import timedelta

from django.db import models

from runtime.agents.models import Agent
from tenants.actors import Actor
from tenants.columns import Document, Euros, Id, Text, Texts
from tenants.owned import Owned, newest_first
from tenants.work import Leased

UNFINISHED = ("queued", "running")


class Analysis(Owned, Leased):
    """`checks` holds each check's outcome and counts, saved as it ends. `pending` names those still to go."""

    prefix = "ana"

    trigger = Id()
    created_by = Id()
    status = Id(default="queued")
    reason = Text(null=True)
    period_start = models.DateTimeField(null=True)
    period_end = models.DateTimeField(null=True)
    turns = models.PositiveBigIntegerField(null=True)
    checks = Document(default=dict)
    pending = Texts()
    model = Text(null=True)
    model_calls = models.PositiveIntegerField(default=0)
    cost_eur = Euros(null=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta(Owned.Meta):
        indexes = [newest_first("analysis")]
        constraints = [
            models.UniqueConstraint(
                fields=["organisation"],
                condition=models.Q(status__in=UNFINISHED),
                name="analysis_one_at_a_time",
            )
        ]

    @property
    def is_finished(self) -> bool:
        return self.status not in UNFINISHED

    @property
    def took(self) -> timedelta | None:
        return self.finished_at - self.started_at if self.finished_at and self.started_at else None


class AnalysisTrace(Owned):
    """One exchange with the analysis model. `subject_ids` is there so that erasing a person finds it."""

    prefix = "atr"

    analysis = models.ForeignKey(Analysis, models.CASCADE, related_name="traces")
    agent = models.ForeignKey(Agent, models.CASCADE, null=True, related_name="+", db_index=False)
    check_name = Id()
    subject_ids = Texts()
    system = Text()
    sent = Text()
    reply = Text(null=True)
    error = Text(null=True)

    class Meta(Owned.Meta):
        indexes = [newest_first("analysis_trace")]

    @classmethod
    def reach(cls, actor: Actor) -> models.Q:
        return actor.allowed("agents", "agent__name")
