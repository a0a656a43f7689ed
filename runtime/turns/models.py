from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.utils import timezone

from runtime.agents.models import Agent
from tenants.actors import Actor
from tenants.columns import Document, Euros, Id, Text, Texts
from tenants.owned import Owned, newest_first
from tenants.schemas import Json

# Where a conversation came from. The other origins are `console`, `run` and `trial`.
TRAFFIC = ("live", "import", "otlp")
# From best to worst. A thread has the worst outcome of its turns.
OUTCOMES = ("ok", "tool_error", "handed_over", "thumbs_down", "errored", "failed")


def _listed(table: str) -> list[models.Index]:
    """Each filter reads its page straight from an index, however few rows match."""
    narrowed = {
        "subject_id": models.Q(subject_id__isnull=False),
        "key_id": models.Q(key_id__isnull=False),
        "outcome": ~models.Q(outcome="ok"),
        "origin": None,
    }
    return [
        newest_first(table),
        models.Index(fields=["agent", "id"], name=f"{table}_by_agent"),
        *(
            models.Index(fields=["organisation", column, "id"], condition=rows, name=f"{table}_by_{column}")
            for column, rows in narrowed.items()
        ),
    ]


class Spoken(Owned):
    """Whose conversation it is. A turn repeats its thread's values, so that neither needs a join."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+", db_index=False)
    origin = Id()
    key_id = Id(null=True)
    subject_id = Text(null=True)
    run_id = Id(null=True)
    hidden = models.BooleanField(default=False)  # It shows a draft, so no key may read it.

    class Meta(Owned.Meta):
        abstract = True

    @classmethod
    def reach(cls, actor: Actor) -> models.Q:
        reach = actor.allowed("agents")
        if reach:
            # With the ids in hand the database knows how few rows match. With a join it reads them all.
            agents = Agent.objects.filter(reach, organisation=actor.organisation)
            reach = models.Q(agent__in=list(agents.values_list("id", flat=True)))
        if actor.subject:
            reach &= models.Q(subject_id=actor.subject_id)
        if actor.key is None:
            return reach
        if not actor.has("traces"):
            steps = models.Q(run_id__isnull=False) if actor.has("evaluations", "agents") else models.Q()
            reach &= models.Q(key_id=actor.key_id) | steps
        return reach & models.Q(hidden=False)


class Thread(Spoken):
    """`key_id` is null for ingested traffic, so that an exporter's key reads nothing back."""

    prefix = "thr"

    external_id = Text(null=True)
    metadata = Document(default=dict)
    imported_messages = models.PositiveIntegerField(default=0)  # Tells a line that grew from one sent again.

    # Rolled up from the turns by `threads_refresh`.
    turn_count = models.PositiveIntegerField(default=0)
    preview = Text(default="")
    tools = Texts()
    outcome = Id(default="ok")
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta(Spoken.Meta):
        indexes = [
            *_listed("thread"),
            models.Index(fields=["run_id"], condition=models.Q(run_id__isnull=False), name="thread_of_run"),
            models.Index(
                fields=["organisation", "-id"], condition=models.Q(run_id=None), name="thread_browsed"
            ),
            models.Index(
                fields=["agent", "outcome", "id"], condition=~models.Q(outcome="ok"), name="thread_troubled"
            ),
            models.Index(fields=["organisation", "updated_at"], name="thread_idle"),
            GinIndex(fields=["tools"], name="thread_tools"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["agent", "external_id"],
                condition=models.Q(external_id__isnull=False),
                name="thread_external",
            )
        ]

    @property
    def turns(self) -> list["Response"]:
        return list(self.responses.order_by("position", "id"))


class Response(Spoken):
    """One turn: a user's message and all that followed it.

    `status` is `completed`, `failed` (the agent's doing) or `errored` (it says nothing about the agent).
    """

    prefix = "resp"

    thread = models.ForeignKey(Thread, models.CASCADE, related_name="responses", db_index=False)
    position = models.PositiveIntegerField()
    agent_version = models.PositiveIntegerField(null=True)
    trace_id = Id(null=True)
    status = Id(default="completed")
    reason = Text(null=True)
    input = Text()
    output_text = Text()
    tool_calls = Document(null=True)  # Null where an external agent does not report them.
    feedback_comment = Text(null=True)

    # Signals: no text, and stored with tracing off too. A null is unknown.
    outcome = Id()
    rating = Id(null=True)
    tools_called = Texts()
    tools_failed = Texts()
    tools_unknown = Texts()
    tools_found = Texts(null=True, default=None)  # Null when the turn made no search.
    empty_searches = models.PositiveIntegerField(default=0)
    skills_loaded = Texts()
    model = Text(null=True)
    input_tokens = models.BigIntegerField(null=True)
    cached_input_tokens = models.BigIntegerField(null=True)
    output_tokens = models.BigIntegerField(null=True)
    cost_eur = Euros(null=True)
    latency_ms = models.BigIntegerField(null=True)

    class Meta(Spoken.Meta):
        indexes = [
            *_listed("response"),
            models.Index(fields=["thread", "position"], name="response_in_thread"),
            models.Index(
                fields=["agent", "created_at"],
                condition=models.Q(origin__in=TRAFFIC),
                name="response_traffic",
            ),
            models.Index(
                fields=["trace_id"], condition=models.Q(trace_id__isnull=False), name="response_trace"
            ),
        ]


class Opening(models.Model):
    """A person's new thread, while its first turn is being answered. Erasing them deletes it too."""

    organisation = models.ForeignKey("tenants.Organisation", models.CASCADE, related_name="+", db_index=False)
    thread_id = Id(primary_key=True)
    subject_id = Text()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()


class Trace(models.Model):
    """A turn's own exchanges. Earlier turns are not repeated, so a thread's traces grow linearly.

    `details` may hold `tools` (those offered), `model_calls`, `searches`, `withheld` and `exchange`.
    """

    response = models.OneToOneField(Response, models.CASCADE, primary_key=True, related_name="trace")
    system = Text(null=True)
    messages = Document()
    details = Document(default=dict)

    class Meta:
        default_permissions = ()

    @property
    def spans(self) -> list[Json]:
        return SpanSet.of(self.response).values_list("operations", flat=True).first() or []


class SpanSet(models.Model):
    """The spans of one OTLP trace so far. They are only ever read together, so they share a row.

    `response` is null until they show a turn, or until the step that they belong to is saved.
    """

    organisation = models.ForeignKey("tenants.Organisation", models.CASCADE, related_name="+", db_index=False)
    trace_id = Id()
    response = models.ForeignKey(Response, models.CASCADE, null=True, related_name="+")
    subject_id = Text(null=True)
    operations = Document()
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["organisation", "trace_id"], name="spans_of_trace")]

    @classmethod
    def of(cls, response: Response) -> models.QuerySet["SpanSet"]:
        rows = cls.objects.filter(organisation_id=response.organisation_id, trace_id=response.trace_id)
        return rows if response.trace_id else rows.none()
