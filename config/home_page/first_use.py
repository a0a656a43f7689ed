"""The way from an empty organisation to its first run."""

from typing import NamedTuple

from django.conf import settings
from django.utils.translation import gettext as _

from evaluations.runs.models import Run
from evaluations.suites.models import Suite
from runtime.agents.models import Agent
from runtime.catalogue.models import ChatModel
from tenants.actors import Actor
from tenants.console.links import org_url
from tenants.operators.roles import Role


class Step(NamedTuple):
    done: bool
    title: str
    text: str
    action: str
    url: str
    role: Role = Role.ADMINISTRATOR


def first_steps(actor: Actor) -> list[Step]:
    """None are left once there has been a run."""
    if not actor.has("evaluations") or Run.visible_to(actor).filter(purpose="regular").exists():
        return []
    agent = Agent.visible_to(actor).order_by("version", "id").first()
    suite = Suite.visible_to(actor).order_by("version", "id").first()
    return [_model(actor, agent), _agent(actor, agent), _suite(actor, suite), _run(actor, suite)]


def _model(actor: Actor, agent: Agent | None) -> Step:
    done = bool(agent or settings.DEPLOYMENT_MODEL or ChatModel.visible_to(actor).exists())
    text = _(
        "It plays a hosted agent, and judges answers. "
        "Skip this if your agent runs elsewhere and needs no judge."
    )
    return Step(done, _("Connect a model"), text, _("Add a model"), org_url(actor, "model-new"))


def _agent(actor: Actor, agent: Agent | None) -> Step:
    text = _("Give the URL of the agent that you already run, or write instructions for one that runs here.")
    if agent and not agent.version:
        return Step(
            False, _("Add your agent"), text, _("Publish it"), org_url(actor, "agent-versions", agent.id)
        )
    return Step(
        bool(agent), _("Add your agent"), text, _("Add an agent"), org_url(actor, "agent-new"), Role.EDITOR
    )


def _suite(actor: Actor, suite: Suite | None) -> Step:
    text = _(
        "A few conversations, with checks on each answer. "
        "You can also import a YAML, CSV, XLSX or promptfoo file."
    )
    if suite:
        done = bool(suite.version and suite.content["scenarios"])
        return Step(
            done, _("Write a suite"), text, _("Finish and publish it"), org_url(actor, "suite", suite.id)
        )
    return Step(False, _("Write a suite"), text, _("New suite"), org_url(actor, "suite-new"), Role.EDITOR)


def _run(actor: Actor, suite: Suite | None) -> Step:
    text = _("Every step gets a verdict with its reason. Later runs are compared with this one.")
    url = org_url(actor, "run-new", suite.id) if suite and suite.version else ""
    return Step(False, _("Run it"), text, _("Start a run"), url, Role.EDITOR)
