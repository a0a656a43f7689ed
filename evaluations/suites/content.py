"""Checking a suite's content against the organisation, and giving out ids."""

from django.conf import settings
from django.utils.translation import gettext as _

from evaluations.suites.scenarios import Scenario
from evaluations.suites.schemas import Measured
from runtime.agents.models import Agent
from runtime.catalogue.connections import model_named
from runtime.tools.models import secret_variables
from runtime.versions.merge import same
from tenants.actors import Actor
from tenants.errors import Invalid
from tenants.ids import new_id
from tenants.schemas import Json


def content_prepare(actor: Actor, content: Json, previous: Json) -> Json:
    measured = Measured.parse({"agents": content.get("agents"), "judge_model": content.get("judge_model")})
    agents, judge = list(dict.fromkeys(measured.agents)), measured.judge_model
    for agent_id in agents:
        if agent_id not in previous.get("agents", []):
            Agent.find(actor, agent_id, field="agents")
    if judge and judge != previous.get("judge_model"):
        judge = model_named(actor.organisation, judge, "judge_model")
    scenarios = scenarios_prepare(actor, content.get("scenarios", []), previous.get("scenarios", []))
    return {"agents": agents, "judge_model": judge, "scenarios": scenarios}


def scenarios_prepare(actor: Actor, scenarios: list[Json], previous: list[Json]) -> list[Json]:
    """Scenarios that did not change are not read again, so a write costs the same in a large suite."""
    if len(scenarios) > max(settings.MAX_SCENARIOS, len(previous)):
        raise Invalid(
            "scenarios",
            _("A suite holds at most %(most)s scenarios (CORE_MAX_SCENARIOS).")
            % {"most": settings.MAX_SCENARIOS},
        )
    known, secrets = {scenario["id"]: scenario for scenario in previous}, secret_variables(actor.organisation)
    prepared = []
    for index, scenario in enumerate(scenarios):
        was = known.get(scenario.get("id"))
        unchanged = scenario is was or same(scenario, was)
        prepared.append(scenario if unchanged else scenario_prepare(scenario, secrets, f"scenarios.{index}."))
    return prepared


def scenario_prepare(data: Json, secrets: set[str], at: str = "") -> Json:
    try:
        scenario = Scenario.parse(data)
    except Invalid as error:
        raise error.under(at) from None
    if leaked := sorted(secrets & scenario.tool_variables.keys()):
        raise Invalid(
            f"{at}tool_variables.{leaked[0]}", _("A tool declares this secret, and a suite is not.")
        )
    scenario.id = scenario.id or new_id("evs")
    for step in scenario.steps:
        step.id = step.id or new_id("evt")
    return scenario.document()
