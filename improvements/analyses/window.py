"""What one check gets to see and do: the traffic of a period, the analysis model, and its counts."""

import math
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

from django.db import connection
from django.db.models import Count, QuerySet
from pydantic_core import to_json

from improvements.analyses.analyst import Analyst, Question, S
from improvements.analyses.gate import Authored
from improvements.proposals.models import Proposal
from improvements.pseudonymisation import Pseudonymiser
from runtime.agents.models import Agent
from runtime.tools.models import Tool
from runtime.turns.models import TRAFFIC, Response, Thread
from tenants.actors import Actor
from tenants.errors import LimitReached

if TYPE_CHECKING:
    from improvements.settings.schemas import Settings

DAYS_A_MONTH = 30


def pseudonymiser_for(settings: "Settings", agent: Agent | None) -> Pseudonymiser:
    """It spares the agent's own vocabulary, which would otherwise look like names."""
    own: list[Any] = []
    if agent:
        tools = Tool.objects.filter(organisation_id=agent.organisation_id, name__in=agent.content["tools"])
        own = [Authored(agent).document(), *(Authored(tool).document() for tool in tools)]
    terms = settings.pseudonymisation
    return Pseudonymiser(terms.extra_terms, terms.keep_terms, [to_json(own).decode().replace(r"\n", " ")])


@dataclass
class Report:
    """`unsure` holds (agent id, key) of what could not be measured, with None for any. It is not resolved."""

    counts: Counter[str] = field(default_factory=Counter)
    not_permitted: Counter[str] = field(default_factory=Counter)
    unsure: set[tuple[str | None, str | None]] = field(default_factory=set)
    partial: bool = False


@dataclass
class Use:
    """How many conversations an agent began, and in how many of them it called each tool."""

    conversations: int
    tools: dict[str, int]


@dataclass
class Window:
    """`actor` is the organisation itself. `only` narrows `agents` when one finding is measured again."""

    actor: Actor
    settings: "Settings"
    start: datetime
    end: datetime
    analyst: Analyst | None
    check: str = ""
    report: Report = field(default_factory=Report)
    only: Agent | None = None
    _pseudonymisers: dict[str | None, Pseudonymiser] = field(default_factory=dict)
    _turn_counts: dict[datetime, dict[str, int]] = field(default_factory=dict)
    _uses: dict[tuple[datetime, str], Use] = field(default_factory=dict)

    def for_check(self, check: str) -> "Window":
        return replace(self, check=check, report=Report())

    def since(self, start: datetime, agent: Agent | None) -> "Window":
        return replace(self, start=start, only=agent, report=Report())

    @property
    def tracing(self) -> bool:
        return self.actor.organisation.tracing_enabled

    @property
    def reads(self) -> bool:
        """Whether conversations can be shown to a model."""
        return self.tracing and self.analyst is not None

    @cached_property
    def agents(self) -> list[Agent]:
        """The published agents, busiest first, so that a budget runs out on the quiet ones."""
        published = Agent.listed(self.actor).filter(version__isnull=False).order_by("id")
        return [self.only] if self.only else sorted(published, key=lambda agent: -self.turn_count(agent))

    @property
    def busy_agents(self) -> list[Agent]:
        return [agent for agent in self.agents if self.turn_count(agent) >= self.settings.min_turns]

    def turns(self, agent: Agent | None = None) -> QuerySet[Response]:
        """Real traffic only. A turn that errored says nothing about the agent, and is left out."""
        return Response.objects.filter(**self._traffic(agent)).exclude(status="errored")

    def threads(self, agent: Agent | None = None) -> QuerySet[Thread]:
        """The conversations that began in the window, and that no error of ours or a provider's cut short."""
        return Thread.objects.filter(**self._traffic(agent), turn_count__gt=0).exclude(outcome="errored")

    def _traffic(self, agent: Agent | None) -> dict[str, Any]:
        agent = agent or self.only
        whose = {"agent": agent} if agent else {"organisation": self.actor.organisation}
        return {"origin__in": TRAFFIC, "created_at__range": (self.start, self.end), **whose}

    def rows(self, sql: str, agent: Agent | None = None, **values: Any) -> list[Any]:
        """Runs a query in which `turns` and `threads` are the tables that those methods select."""
        turns, threads = (
            connection.ops.compose_sql(*rows.query.sql_with_params()).replace("%", "%%")  # type: ignore[attr-defined]
            for rows in (self.turns(agent), self.threads(agent))
        )
        tables = f"WITH turns AS NOT MATERIALIZED ({turns}), threads AS NOT MATERIALIZED ({threads})"
        with connection.cursor() as cursor:
            cursor.execute(f"{tables} {sql}", values)
            return list(cursor.fetchall())

    def use(self, agent: Agent) -> Use:
        if (self.start, agent.id) not in self._uses:
            tools = dict(self.rows("SELECT unnest(tools), count(*) FROM threads GROUP BY 1", agent))
            self._uses[self.start, agent.id] = Use(self.threads(agent).count(), tools)
        return self._uses[self.start, agent.id]

    def turn_count(self, agent: Agent) -> int:
        if self.start not in self._turn_counts:
            everyone = replace(self, only=None).turns()
            self._turn_counts[self.start] = dict(everyone.values_list("agent").annotate(turns=Count("*")))
        return self._turn_counts[self.start].get(agent.id, 0)

    def has_conversations(self, agent: Agent) -> bool:
        """Whether a share of the agent's conversations has enough behind it. If not, nothing is resolved."""
        enough = self.use(agent).conversations >= self.settings.min_turns
        if not enough:
            self.unsure(agent)
        return enough

    def per_month(self, amount: float) -> float:
        return amount * DAYS_A_MONTH * 86_400 / max((self.end - self.start).total_seconds(), 86_400)

    def pseudonymiser(self, agent: Agent | None = None) -> Pseudonymiser:
        """Also for stored text that goes into a proposal, such as the cause of an error."""
        if (key := agent.id if agent else None) not in self._pseudonymisers:
            self._pseudonymisers[key] = pseudonymiser_for(self.settings, agent)
        return self._pseudonymisers[key]

    def has_calls_to_spare(self, calls: int) -> bool:
        """For looking: a tenth of the budget is kept for drafting what was found. If not, it is partial."""
        spare = self.analyst is not None and self.analyst.calls + calls <= math.ceil(0.9 * self.analyst.limit)
        self.report.partial |= not spare
        return spare

    def ask(self, question: Question[S]) -> S | None:
        return self.ask_all([question])[0]

    def ask_all(self, questions: list[Question[S]]) -> list[S | None]:
        """None stands for a reply that is missing, which has then been counted, and resolves nothing."""
        if self.analyst is None or not questions:
            return [None] * len(questions)
        replies = self.analyst.ask(self.check, [(each, self.pseudonymiser(each.agent)) for each in questions])
        for question, reply in zip(questions, replies, strict=True):
            if isinstance(reply, LimitReached):
                self.report.partial = True
            elif isinstance(reply, Exception):
                self.count("no_answer")
                self.unsure(question.agent)
        return [None if isinstance(reply, Exception) else reply for reply in replies]

    def count(self, name: str, amount: int = 1) -> None:
        self.report.counts[name] += amount

    def unsure(self, agent: Agent | None = None, key: str | None = None) -> None:
        """Say that something could not be measured this time, so that its proposal is not resolved."""
        self.report.unsure.add((agent.id if agent else None, key))

    def earlier(self) -> QuerySet[Proposal]:
        """This check's proposals, so that a finding that is only words can keep its key."""
        return Proposal.objects.filter(organisation=self.actor.organisation, check_name=self.check)
