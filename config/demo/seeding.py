"""Sets the example up through the same services as any user. Each part happens once, on any start."""

import time
from collections.abc import Callable

from django.conf import settings
from django.db import transaction

from config.demo import material
from evaluations.runs.models import UNFINISHED, Run
from evaluations.runs.schemas import RunIn
from evaluations.runs.starting import runs_start
from evaluations.suites.models import Suite
from improvements.analyses.models import Analysis
from improvements.analyses.services import analysis_start
from improvements.settings.schemas import Settings
from improvements.settings.services import settings_update
from runtime.agents.models import Agent
from runtime.catalogue.models import ChatModel
from runtime.catalogue.schemas import ModelIn
from runtime.catalogue.services import model_create
from runtime.tools.models import Tool
from runtime.tools.schemas import ToolIn
from runtime.tools.services import tool_create
from runtime.turns.schemas import TurnIn
from runtime.turns.services import turn_make
from runtime.versions.services import versioned_create, versioned_update
from tenants.actors import Actor
from tenants.audit.models import TURN_MADE, AuditEntry
from tenants.audit.services import audit
from tenants.keys.models import Key
from tenants.keys.schemas import KeyIn
from tenants.keys.services import key_create
from tenants.organisations.services import organisation_bootstrap
from tenants.schemas import Json

MADE = "example.created"


@transaction.atomic
def example_open(origin: str) -> Actor:
    """The example's organisation. Its server has another port at each start."""
    # Leaving turns out lets the search use an index.
    mark = AuditEntry.objects.exclude(action=TURN_MADE).filter(action=MADE).first()
    if mark is None:
        key = organisation_bootstrap(material.ORGANISATION, "Example set-up")
        actor = Actor(key.organisation, key=key)
        audit(actor, MADE, actor.organisation.id)
        _build(actor, origin)
        return actor
    own = {"organisation": mark.organisation}
    ChatModel.objects.filter(**own, name=material.MODEL).update(base_url=f"{origin}/v1")
    for name in material.TOOLS:
        Tool.objects.filter(**own, name=name).update(http=_http(origin, name))
    return Actor(mark.organisation)


def first_runs(actor: Actor) -> list[Run]:
    """The example suite's first two runs, once they have finished; fewer if they were deleted."""
    runs = Run.visible_to(actor).filter(suite__name=material.SUITE).order_by("id")
    wait_for(lambda: not any(run.status in UNFINISHED for run in runs.all()[:2]))
    return list(runs[:2])


@transaction.atomic
def real_model_try(actor: Actor) -> None:
    """The same suite on the deployment's model, which also judges."""
    model, name = settings.DEPLOYMENT_MODEL, "example-shop-agent-on-a-real-model"
    if not model or Agent.objects.filter(organisation=actor.organisation, name=name).exists():
        return
    agent = _agent(actor, name, model)
    judged = material.scenarios({"kind": "polite_tone"}, {"kind": "answers_question", "required": False})
    suite = _suite(actor, f"Example: orders and refunds on {model}"[:200], agent, judged, judge_model=model)
    runs_start(actor, suite, RunIn())


def traffic_analyse(actor: Actor) -> None:
    """Talk to the example agent, analyse that, and have each proposal proved."""
    agent = Agent.listed(actor).filter(name=material.AGENT).first()
    if agent is None or Analysis.visible_to(actor).exists():
        return
    shop = Actor(actor.organisation, key=_key(actor, "Example traffic"))
    for conversation in material.traffic():
        thread_id = None
        for text in conversation:
            turn = turn_make(shop, TurnIn(agent_id=agent.id, input=text, thread_id=thread_id))
            thread_id = turn.response.thread_id
    with transaction.atomic():
        budget = _key(actor, "Example trials", monthly_cost_cap_eur=5)
        settings_update(actor, Settings(enabled=True, trial_key_id=budget.id, prove_automatically=True))
        analysis_start(actor)


def wait_for(condition: Callable[[], bool]) -> None:
    while not condition():
        time.sleep(0.05)


def _build(actor: Actor, origin: str) -> None:
    # The rules cost nothing. These prices are there so that the pages have costs to show.
    model = {"provider": "openai", "base_url": f"{origin}/v1", "input_price_eur": 2, "output_price_eur": 8}
    model_create(actor, ModelIn.parse({"name": material.MODEL, **model, "parameters": {"max_tokens": 200}}))
    for name, tool in material.TOOLS.items():
        tool_create(actor, ToolIn.parse({"name": name, "http": _http(origin, name), **tool}))
    agent = _agent(actor, material.AGENT, material.MODEL)
    suite = _suite(actor, material.SUITE, agent, material.scenarios())
    runs_start(actor, suite, RunIn())
    versioned_update(actor, agent, {"instructions": material.HASTY})
    runs_start(actor, suite, RunIn())


def _http(origin: str, tool: str) -> Json:
    return {"url": f"{origin}/tools/{tool}", "method": "POST"}


def _key(actor: Actor, name: str, **more: int) -> Key:
    return key_create(actor, KeyIn.parse({"name": name, "capabilities": ["threads"], **more}))


def _agent(actor: Actor, name: str, model: str) -> Agent:
    content = {"purpose": material.PURPOSE, "instructions": material.CAREFUL, "tools": list(material.TOOLS)}
    return versioned_create(actor, Agent, {"name": name, "model": model, **content}).parent


def _suite(actor: Actor, name: str, agent: Agent, scenarios: list[Json], **more: str) -> Suite:
    key = _key(actor, f"Runs of {agent.name}")
    about = f"An example, played against {agent.name}."
    fields = {"name": name, "description": about, "run_as_key_id": key.id, "agents": [agent.id]}
    return versioned_create(actor, Suite, {**fields, "scenarios": scenarios, **more}).parent
