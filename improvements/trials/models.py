from typing import Any

from django.db import models

from evaluations.runs.models import Run
from improvements.proposals.models import Proposal
from runtime.agents.models import Agent
from tenants.columns import Document, Euros, Id, Text, Texts
from tenants.owned import Owned


def _run() -> Any:
    return models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")


class Trial(Owned):
    """One change, measured against an agent's published version.

    With a `proposal` it is that proposal's proof. Without one it is `leaner_agent`'s, and stays open until
    an analysis gives it an `outcome`. `status` is `running`, `completed`, or `failed` with a `reason`.
    """

    prefix = "trl"

    proposal = models.ForeignKey(Proposal, models.CASCADE, null=True, related_name="trials")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    agent_version = models.PositiveIntegerField()
    tried = Document()  # The change.
    bases = Texts()  # `<id>/<version>` of each agent, prompt and skill that the candidate was made from.
    draft_version = models.PositiveIntegerField(null=True)
    repeats = models.PositiveIntegerField()
    estimate_eur = Euros()
    created_by = Id()

    baseline = _run()
    candidate = _run()
    reproducing_baseline = _run()
    reproducing_candidate = _run()

    status = Id(default="running")
    reason = Text(null=True)
    result = Document(null=True)  # It outlives the runs' results, which expire.
    finished_at = models.DateTimeField(null=True)
    outcome = Id(null=True)
    moved_before_apply = models.BooleanField(default=False)

    class Meta(Owned.Meta):
        indexes = [
            models.Index(fields=["organisation"], condition=models.Q(status="running"), name="trial_running")
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["agent", "agent_version"],
                condition=models.Q(proposal=None),
                name="trial_once_per_version",
            ),
            models.UniqueConstraint(
                fields=["proposal"], condition=models.Q(status="running"), name="proof_one_at_a_time"
            ),
        ]

    @property
    def runs(self) -> list[Run]:
        return [run for name in RUNS if (run := getattr(self, name))]


RUNS = ("baseline", "candidate", "reproducing_baseline", "reproducing_candidate")
