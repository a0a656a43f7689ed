"""Which suites measure an agent."""

from django.db.models import Func, JSONField, OuterRef, QuerySet, Subquery
from django.db.models.fields.json import HasAnyKeys
from django.db.models.functions import Coalesce

from evaluations.suites.models import Suite, SuiteVersion, scenario_count
from tenants.actors import Actor


def suites_measuring(actor: Actor, agent_ids: list[str], *, drafts: bool = False) -> QuerySet[Suite]:
    """The published suites of any of these agents, the largest first. `drafts` adds the unpublished ones."""
    # Chosen by id first, or PostgreSQL would parse every version there has been.
    newest = SuiteVersion.objects.filter(parent=OuterRef(OuterRef("pk"))).order_by("-number").values("pk")[:1]
    shown = SuiteVersion.objects.filter(pk=Coalesce(OuterRef("current_id"), Subquery(newest)))
    content = Subquery(shown.values("content"))
    agents = Func(content, template="(%(expressions)s -> 'agents')::jsonb", output_field=JSONField())
    suites = Suite.visible_to(actor) if drafts else Suite.listed(actor).filter(version__isnull=False)
    theirs = suites.filter(HasAnyKeys(agents, agent_ids)) if agent_ids else suites.none()
    return theirs.order_by(scenario_count(content).desc(), "id")
