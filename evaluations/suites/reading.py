"""What the pages about suites read."""

from typing import Any

from django.db.models import Exists, F, OuterRef, QuerySet, Subquery

from evaluations.checks.fields import check_line
from evaluations.runs.models import Run
from evaluations.suites.models import NEEDS, Suite, SuiteVersion, scenario_count
from runtime.agents.models import Agent
from runtime.versions.changes import Describe
from runtime.versions.models import DRAFT
from runtime.versions.naming import reference_names
from tenants.actors import Actor
from tenants.schemas import Json

PAGE = 50


def suite_find(actor: Actor, suite_id: str) -> Suite:
    actor.need(*NEEDS)
    return Suite.find(actor, suite_id)


def suites_summarised(actor: Actor) -> QuerySet[Any]:
    """Each with its size and its last regular run, and without its content, which can be megabytes."""
    actor.need(*NEEDS)
    runs = Run.objects.filter(suite=OuterRef("pk"), purpose="regular").order_by("-id")
    size = scenario_count(F("current__content"))
    drafts = SuiteVersion.objects.filter(parent=OuterRef("pk"), status=DRAFT)
    return Suite.visible_to(actor).annotate(
        size=size, drafted=Exists(drafts), run_id=Subquery(runs.values("id")[:1])
    )


def agents_of(actor: Actor, ids: list[str]) -> list[Agent]:
    found = Agent.listed(actor).in_bulk(ids)
    return [found[agent_id] for agent_id in ids if agent_id in found]


def matching(scenarios: list[Json], query: str) -> list[Json]:
    """Those with the text in their title or in a message."""
    wanted = query.strip().casefold()
    return [
        each
        for each in scenarios
        if wanted in each["title"].casefold()
        or any(wanted in step["input"].casefold() for step in each["steps"])
    ]


def describer(actor: Actor) -> Describe:
    names = reference_names(actor)
    return lambda value: check_line(value) if isinstance(value, dict) and "kind" in value else names(value)
