"""What imports and OTLP share: the lock, agents by name, and rows that are written together."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, OuterRef
from django.utils import timezone

from runtime.agents.models import Agent
from runtime.turns.models import Response, Thread, Trace
from runtime.turns.records import threads_refresh, turns_replace, turns_save
from runtime.versions.services import versioned_create
from tenants.actors import Actor
from tenants.errors import LimitReached
from tenants.ids import id_at
from tenants.locks import lock
from tenants.operators.roles import Role

MAX_NEW_AGENTS = 100
SPANS_WAIT = timedelta(hours=1)  # For the rest of their trace.


def need_sender(actor: Actor) -> None:
    actor.need("ingest", role=Role.EDITOR)


def intake_lock(organisation_id: str) -> None:
    """An organisation's batches are written one at a time, though read side by side.

    That caps its rate at one writer's, and in return two senders, an erasure and the retention
    can never duplicate, revive or deadlock each other's rows.
    """
    lock("intake", organisation_id)


class Agents:
    """Agents by name, made when they are first seen. Use it under the intake lock."""

    def __init__(self, actor: Actor) -> None:
        self.actor = actor
        self._ids: dict[str, str] = {}
        self._made = 0

    def id_of(self, name: str) -> str:
        if name not in self._ids:
            self.actor.need_allowed("agents", name)
            known = Agent.objects.filter(organisation=self.actor.organisation, name=name, deleted_at=None)
            self._ids[name] = known.values_list("id", flat=True).first() or self._make(name)
        return self._ids[name]

    def _make(self, name: str) -> str:
        if self._made >= MAX_NEW_AGENTS:
            raise LimitReached(f"More than {MAX_NEW_AGENTS} new agents at once. Is that field really a name?")
        self._made += 1
        return versioned_create(Actor(self.actor.organisation), Agent, {"name": name}).parent_id

    def withdraw(self, ids: set[str]) -> None:
        """Drop the agents that were made just now for turns that a later span gave to another agent."""
        made = Agent.objects.filter(pk__in=ids, created_at__gt=timezone.now() - SPANS_WAIT, last_number=1)
        unused = ~Exists(Thread.objects.filter(agent=OuterRef("pk")))
        made.filter(
            unused, current__created_by=Actor(self.actor.organisation).label, current__proposal_id=None
        ).delete()


@dataclass
class Rows:
    actor: Actor
    origin: str
    threads: list[Thread] = field(default_factory=list)
    new: list[tuple[Response, Trace]] = field(default_factory=list)
    replacing: list[tuple[Response, Trace]] = field(default_factory=list)

    def thread_add(self, agent_id: str, began: datetime, **fields: Any) -> Thread:
        """Its id carries the time that it began, so that lists show history in its own order."""
        whose = {"organisation_id": self.actor.organisation.id, "agent_id": agent_id, "origin": self.origin}
        self.threads.append(Thread(id=id_at(Thread.prefix, began), created_at=began, **whose, **fields))
        return self.threads[-1]

    def save(self) -> None:
        turns_replace(*self._split(self.replacing))
        turns_save(self.threads, *self._split(self.new))
        threads_refresh({response.thread_id for response, _ in self.replacing})

    def _split(self, turns: list[tuple[Response, Trace]]) -> tuple[list[Response], list[Trace]]:
        tracing = self.actor.organisation.tracing_enabled
        return [response for response, _ in turns], [trace for _, trace in turns if tracing]


def threads_known(keys: Iterable[tuple[str, str]]) -> dict[tuple[str, str | None], Thread]:
    """Stored threads by agent id and the sender's own id."""
    by_agent: dict[str, list[str]] = {}
    for agent_id, external_id in keys:
        by_agent.setdefault(agent_id, []).append(external_id)
    return {
        (agent_id, thread.external_id): thread
        for agent_id, ids in by_agent.items()
        for thread in Thread.objects.filter(agent_id=agent_id, external_id__in=ids).defer(
            "metadata", "preview"
        )
    }


def subject_adopt(thread: Thread, subject_id: str | None) -> bool:
    """A conversation is one person's. If it named nobody so far, it becomes theirs with all its turns."""
    if not subject_id or thread.subject_id:
        return False
    thread.subject_id = subject_id
    if not thread._state.adding:
        thread.change(subject_id=subject_id)
        Response.objects.filter(thread=thread).update(subject_id=subject_id)
    return True
