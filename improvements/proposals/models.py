from typing import Any, Self

from django.db import models

from runtime.agents.models import Agent
from runtime.prompts.models import Prompt
from runtime.skills.models import Skill
from tenants.actors import Actor
from tenants.columns import Document, Id, Text
from tenants.owned import Owned, newest_first

LIVE = ("open", "accepted")
MAIN = ""
IN_POLICY: dict[str, Any] = {"agent": Agent, "prompt": Prompt, "skill": Skill}


class Proposal(Owned):
    """One change that a finding calls for.

    A finding is known by `check_name`, `agent` and `finding_key`. It has one `MAIN` proposal, and may have
    further parts, such as the scenarios that reproduce it.
    """

    prefix = "prop"

    check_name = Id()
    agent = models.ForeignKey(Agent, models.CASCADE, null=True, related_name="+")
    finding_key = Text()
    part = Text(default=MAIN)
    analysis_id = Id(null=True)  # The one that last found it.

    kind = Id()
    target_kind = Id()
    target_id = Id(null=True)
    target_name = Text()
    target_version = models.PositiveIntegerField(null=True)
    title = Text()
    summary = Text()
    rationale = Text(null=True)
    figures = Document(default=dict)
    impact = models.FloatField(default=0)
    suggested = Document(null=True)  # The API calls it `change`.
    has_placeholders = models.BooleanField(default=False)
    updated_at = models.DateTimeField(auto_now=True)  # When an analysis last changed it.

    status = Id(default="open")
    note = Text(null=True)
    decided_by = Id(null=True)
    decided_at = models.DateTimeField(null=True)
    applied_ref = Document(null=True)
    auto_apply_refused = Id(null=True)
    since_published = Document(null=True)  # The figures over the turns since its change took effect.

    for_key = False

    class Meta(Owned.Meta):
        indexes = [newest_first("proposal")]
        constraints = [
            models.UniqueConstraint(
                fields=["organisation", "check_name", "agent", "finding_key", "part"],
                condition=models.Q(status__in=LIVE),
                nulls_distinct=False,
                name="proposal_live_once",
            )
        ]

    @classmethod
    def reach(cls, actor: Actor) -> models.Q:
        reach = models.Q()
        if allowed := actor.allowed("agents", "agent__name"):
            reach &= allowed | models.Q(agent=None)
        for kind, model in IN_POLICY.items():
            if allowed := actor.allowed(model.capability):
                # A target is known by the name it has now; one that is still to be made, by the proposed one.
                named = model.objects.filter(allowed, organisation=actor.organisation).values("id")
                proposed = actor.allowed(model.capability, "target_name") & models.Q(target_id=None)
                reach &= models.Q(target_id__in=named) | proposed | ~models.Q(target_kind=kind)
        return reach

    @classmethod
    def visible_to(cls, actor: Actor) -> models.QuerySet[Self]:
        rows: Any = super().visible_to(actor).annotate(for_key=models.Value(actor.key is not None))
        return rows

    @property
    def is_live(self) -> bool:
        return self.status in LIVE

    def same_finding(self) -> models.QuerySet["Proposal"]:
        finding: dict[str, Any] = {"check_name": self.check_name, "finding_key": self.finding_key}
        return Proposal.objects.filter(
            organisation_id=self.organisation_id, agent_id=self.agent_id, **finding
        )


class Evidence(models.Model):
    """A turn or a memory record that a finding rests on: ids and a time, never text."""

    proposal = models.ForeignKey(Proposal, models.CASCADE, related_name="evidence")
    response_id = Id(null=True)
    thread_id = Id(null=True)
    memory_id = Id(null=True)
    subject_id = Text(null=True)
    observed_at = models.DateTimeField()

    class Meta:
        default_permissions = ()
        ordering = ["-observed_at", "-response_id", "-memory_id"]
