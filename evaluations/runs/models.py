from datetime import timedelta
from functools import cached_property

from django.db import models
from django.utils import timezone

from evaluations.runs.states import STATE
from evaluations.suites.models import Suite
from evaluations.suites.scenarios import SIMULATION
from runtime.agents.models import Agent
from tenants.actors import Actor
from tenants.columns import Document, Euros, Id, Text
from tenants.owned import Owned, newest_first
from tenants.schemas import Json
from tenants.work import Leased

UNFINISHED = ("queued", "running")
# The runs that say something about the agent. One that is `failed` by errored checks alone does not.
DECIDED = models.Q(status__in=("passed", "warnings")) | models.Q(
    status="failed",
    completed_steps__gt=models.F("passed_steps") + models.F("errored_steps") + models.F("undecided_steps"),
)


class Run(Owned, Leased):
    """A run of a file's scenarios has no suite."""

    prefix = "evr"

    suite = models.ForeignKey(Suite, models.CASCADE, null=True, related_name="runs", db_index=False)
    suite_version = models.PositiveIntegerField(null=True)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    agent_version = models.PositiveIntegerField(null=True)
    judge_model = Text(null=True)
    repeats = models.PositiveIntegerField(default=1)
    concurrency = models.PositiveIntegerField(null=True)
    purpose = Id(default="regular")
    hidden = models.BooleanField(default=False)  # It shows a draft, so no key may read it.
    retry_of = Id(null=True)
    regrade_of = Id(null=True)

    created_by = Id()
    run_as_key_id = Id()
    subject_id = Text(null=True)
    sealed_attributes = Text(null=True)  # Wiped when the run ends.
    schedule_id = Id(null=True)
    fired_for = models.DateTimeField(null=True)

    status = Id(default="queued")
    reason = Text(null=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    expired_at = models.DateTimeField(null=True)
    idle_claims = models.PositiveIntegerField(default=0)  # Workers that took it up since a step was saved.

    total_steps = models.PositiveIntegerField()
    completed_steps = models.PositiveIntegerField(default=0)
    passed_steps = models.PositiveIntegerField(default=0)
    warned_steps = models.PositiveIntegerField(default=0)  # Passed, but an optional check missed.
    errored_steps = models.PositiveIntegerField(default=0)
    undecided_steps = models.PositiveIntegerField(default=0)  # Failed only because a check errored.
    check_count = models.PositiveIntegerField(default=0)
    errored_checks = models.PositiveIntegerField(default=0)
    score_sum = models.FloatField(default=0)
    timed_steps = models.PositiveIntegerField(default=0)
    latency_sum_ms = models.BigIntegerField(default=0)
    cost_eur = Euros(null=True)
    reviewed_gain = models.IntegerField(null=True)  # Passed steps that operators' reviews add or take away.

    class Meta(Owned.Meta):
        indexes = [
            newest_first("run"),
            models.Index(fields=["suite", "-id"], name="run_of_suite"),
            models.Index(fields=["id"], condition=models.Q(status__in=UNFINISHED), name="run_unfinished"),
        ]

    @classmethod
    def reach(cls, actor: Actor) -> models.Q:
        allowed = actor.allowed("agents", "agent__name")
        reach = allowed | models.Q(created_by=actor.label) if allowed else allowed
        if actor.subject:
            reach &= models.Q(subject_id=None) | models.Q(subject_id=actor.subject_id)
        return reach & models.Q(hidden=False) if actor.key else reach

    @property
    def is_finished(self) -> bool:
        return self.status not in UNFINISHED

    @property
    def failed_steps(self) -> int:
        return self.completed_steps - self.passed_steps - self.errored_steps

    @property
    def decided_failures(self) -> int:
        return self.failed_steps - self.undecided_steps

    @property
    def unknown_steps(self) -> int:
        """Played, but the turn or a required check errored."""
        return self.errored_steps + self.undecided_steps

    @property
    def unplayed_steps(self) -> int:
        return self.total_steps - self.completed_steps

    @property
    def age(self) -> timedelta:
        return timezone.now() - self.created_at

    @property
    def duration(self) -> timedelta | None:
        return self.finished_at - self.started_at if self.started_at and self.finished_at else None

    @property
    def score(self) -> float | None:
        return self.passed_steps / self.completed_steps if self.completed_steps else None

    @property
    def reviewed_score(self) -> float | None:
        if self.reviewed_gain is None:
            return None
        return (self.passed_steps + self.reviewed_gain) / self.completed_steps

    @property
    def mean_score(self) -> float | None:
        """An errored check stays in the count, or the mean would climb as more goes wrong."""
        return self.score_sum / self.check_count if self.check_count > self.errored_checks else None

    @property
    def mean_latency_ms(self) -> float | None:
        return self.latency_sum_ms / self.timed_steps if self.timed_steps else None

    @cached_property
    def scenarios(self) -> list[Json]:
        return RunPlan.objects.filter(run=self).values_list("scenarios", flat=True).first() or []


class RunPlan(models.Model):
    """What a run measures, as it was at the start. It is large, so it is kept apart from the run."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="plan")
    definition = Document()
    scenarios = Document()

    class Meta:
        default_permissions = ()


class PlayedStep(models.Model):
    """`place` is the scenario's index in the plan and `position` the step's. `repeat` counts from 1."""

    place = models.PositiveIntegerField()
    repeat = models.PositiveIntegerField()
    position = models.PositiveIntegerField()

    class Meta:
        abstract = True
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["run", "place", "repeat", "position"], name="%(class)s_once")
        ]


class StepResult(PlayedStep):
    """Within a run, `id` rises in the order in which results were saved."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="results", db_index=False)
    scenario_id = Id()
    step_id = Id()
    status = Id()
    reason = Text(null=True)
    thread_id = Id(null=True)
    response_id = Id(null=True)
    output_text = Text(null=True)
    latency_ms = models.BigIntegerField(null=True)
    checks = Document()
    state = models.GeneratedField(expression=STATE, output_field=Id(), db_persist=True)
    overruled = models.BooleanField(default=False)
    # With tracing off, the step's tool exchanges, so that a takeover has the same history. Wiped at the end.
    exchange = Document(null=True)

    class Meta(PlayedStep.Meta):
        ordering = ["place", "repeat", "position"]


class RealCall(PlayedStep):
    """Committed before a step first calls a real tool or an external agent, so that it is never replayed."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="real_calls", db_index=False)


def steps_of(scenario: Json) -> list[Json]:
    """Everything in a scenario that gets a result: its steps, then its simulation."""
    if not (simulation := scenario["simulation"]):
        return scenario["steps"]
    last = {"id": SIMULATION, "input": simulation["goal"], "checks": simulation["checks"]}
    return [*scenario["steps"], last]
