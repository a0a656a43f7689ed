from django.db import models
from django.utils.translation import gettext as _

from evaluations.suites.content import content_prepare
from runtime.agents.models import Agent
from runtime.versions.models import Version, Versioned, current_version, parent_of
from tenants.actors import Actor
from tenants.audit.services import audit
from tenants.columns import Id, Text
from tenants.errors import Invalid
from tenants.keys.models import Key
from tenants.schemas import Json

# Evaluations are of agents, so the one capability is of no use without the other.
NEEDS = ("evaluations", "agents")


class Suite(Versioned):
    """The API calls it an evaluation. Its content is `agents`, `judge_model` and `scenarios`."""

    prefix, capability, in_policy = "evl", "evaluations", False
    row_fields = ("name", "description", "run_as_key_id", "concurrency")

    current = current_version("SuiteVersion")
    description = Text(null=True)
    run_as_key_id = Id(null=True)
    concurrency = models.PositiveIntegerField(null=True)

    class Meta(Versioned.Meta):
        verbose_name = "evaluation"
        default_permissions = ("edit", "publish")
        constraints = []  # Nothing refers to a suite by name.

    def fields_set(self, actor: Actor, fields: Json) -> None:
        if key_id := fields.get("run_as_key_id"):
            Key.find(actor, key_id, field="run_as_key_id")
            audit(actor, "evaluations.key.named", self.id, key_id=key_id)
        super().fields_set(actor, fields)

    def prepare(self, actor: Actor, content: Json, previous: Json) -> Json:
        actor.need(*NEEDS)
        return content_prepare(actor, content, previous)

    def need_publishable(self, content: Json) -> None:
        """To a key such an agent does not exist, so every run that a key or a schedule starts would fail."""
        if agent := Agent.objects.filter(pk__in=content["agents"], version=None, deleted_at=None).first():
            raise Invalid("agents", _("Publish the agent %(name)s first.") % {"name": agent.name})

    def remove(self) -> None:
        """Its versions, runs and schedules go with it. The runs' conversations stay."""
        self.delete()


class SuiteVersion(Version):
    parent = parent_of(Suite)


def scenario_count(content: models.F | models.Subquery) -> models.Func:
    """Counted by the database, since the content can be megabytes."""
    template = "json_array_length(%(expressions)s -> 'scenarios')"
    return models.Func(content, template=template, output_field=models.IntegerField())
