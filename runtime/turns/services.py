"""Live turns, and reading and rating stored ones."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from runtime.agents.blueprints import Blueprint, blueprint_load, definition_of, need_runnable
from runtime.agents.models import Agent
from runtime.catalogue.calls import Caller
from runtime.memory.models import MemoryStore
from runtime.skills.documents import skill_read
from runtime.skills.models import Skill
from runtime.turns.engine import Conversation, Setting, stored_turns
from runtime.turns.models import TRAFFIC, Opening, Response, Spoken, Thread, Trace
from runtime.turns.records import outcome_of, threads_refresh, turns_save
from runtime.turns.schemas import FeedbackIn, ThreadFilter, TurnIn
from runtime.turns.work import Turn
from tenants.actors import Actor
from tenants.audit.models import TURN_MADE
from tenants.audit.services import audit
from tenants.bulk import copy_in
from tenants.errors import CapabilityMissing, Invalid, NotFound
from tenants.operators.roles import Role
from tenants.usage.meter import Meter


def turn_make(actor: Actor, data: TurnIn) -> Turn:
    """The turn is stored however it ends. An operator's turn is a try-out, and is not traffic."""
    agent = _agent(actor, data.agent_id)
    version = agent.version_find(actor, data.agent_version, field="agent_version")
    need_runnable(agent, version.content, "agent_id")
    blueprint = blueprint_load(actor, agent, version.number, definition_of(version.content))
    _add_skills(actor, blueprint, data.skills)
    thread, meter = _thread(actor, agent, data.thread_id), Meter(actor)
    conversation = Conversation(
        blueprint, Caller(meter), thread, Setting(data.variables, data.tool_variables)
    )
    if data.thread_id:
        conversation.recount(stored_turns([thread.id])[thread.id])
    elif thread.subject_id:
        Opening.objects.create(
            organisation=actor.organisation, thread_id=thread.id, subject_id=thread.subject_id
        )
    turn = meter.run(conversation.turn(data.input))
    _save(actor, thread, turn)
    return turn


def need_reader(actor: Actor) -> None:
    if not actor.has("threads") and not actor.has("traces"):
        raise CapabilityMissing("This needs the capability threads or traces.")


def spoken_list(actor: Actor, model: type[Spoken], query: ThreadFilter) -> QuerySet[Any]:
    need_reader(actor)
    rows = model.visible_to(actor).filter(**query.filters())
    # `visible_to` comes to the same, but the database cannot tell, and would not use the key's index.
    only_its_own = actor.key and not actor.has("traces") and query.origin in TRAFFIC
    return rows.filter(key_id=actor.key_id) if only_its_own else rows


def trace_read(actor: Actor, response_id: str) -> Trace:
    actor.need("traces")
    trace = Trace.objects.filter(response=Response.find(actor, response_id)).first()
    if trace is None:
        raise NotFound("This turn has no trace: tracing was off when it was made.")
    return trace


@transaction.atomic
def feedback_give(actor: Actor, response_id: str, data: FeedbackIn) -> Response:
    actor.need("threads", role=Role.REVIEWER)
    response = Response.find(actor, response_id)
    Thread.find(actor, response.thread_id, lock=True)
    response.rating = data.rating
    response.change(rating=data.rating, feedback_comment=data.comment, outcome=outcome_of(response))
    threads_refresh([response.thread_id])
    audit(actor, "responses.rated", response.id)
    return response


def _agent(actor: Actor, agent_id: str) -> Agent:
    agent = Agent.find(actor, agent_id, field="agent_id")
    actor.need("threads", role=Role.EDITOR, on=agent)
    return agent


def _add_skills(actor: Actor, blueprint: Blueprint, named: list[str]) -> None:
    if named and blueprint.endpoint:
        raise Invalid("skills", "An agent that runs elsewhere cannot be given skills.")
    for index, (name, _, number) in enumerate(each.partition("@") for each in named):
        skill = Skill.visible_to(actor).filter(name=name).first()
        if skill is None:
            raise Invalid(f"skills.{index}", f"There is no skill named {name}.")
        actor.need_usable("skills", name)
        version = skill.version_find(actor, int(number) if number else None, field=f"skills.{index}")
        blueprint.skills[name] = skill_read(version.content["skill_md"])


def _thread(actor: Actor, agent: Agent, thread_id: str | None) -> Thread:
    whose = {
        "origin": "live" if actor.key else "console",
        "key_id": actor.key_id,
        "subject_id": actor.subject_id,
    }
    if thread_id is None:
        # An operator may try a draft at any turn of the thread, so no key reads any of it.
        return Thread(organisation=actor.organisation, agent=agent, hidden=not actor.key, **whose)
    thread = Thread.find(actor, thread_id, field="thread_id")
    if thread.agent_id != agent.id or any(getattr(thread, name) != value for name, value in whose.items()):
        raise Invalid("thread_id", "A thread goes on only with the agent, key and person that began it.")
    return thread


@transaction.atomic
def _save(actor: Actor, thread: Thread, turn: Turn) -> None:
    new = thread._state.adding
    if not new:
        turn.response.position = Thread.find(actor, thread.id, lock=True).turn_count
    elif thread.subject_id and not Opening.objects.filter(pk=thread.id).delete()[0]:
        raise NotFound("The person was erased while this turn was being answered, so it is not kept.")
    traces = [turn.trace] if actor.organisation.tracing_enabled else []
    turns_save([thread] if new else [], [turn.response], traces)
    if turn.memories and MemoryStore.objects.filter(pk=turn.memories[0].store_id).exists():
        copy_in(turn.memories)
    audit(actor, TURN_MADE, turn.response.id)
