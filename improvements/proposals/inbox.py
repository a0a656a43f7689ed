"""What the inbox reads: the list on the left, and all that the pane says about one proposal."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from django.db.models import Count, QuerySet

from improvements.pages import check_label
from improvements.proposals.applying import target_moved_on, target_of
from improvements.proposals.changes import KINDS
from improvements.proposals.changes.base import skills_named
from improvements.proposals.changes.creations import ConnectorRequest
from improvements.proposals.changes.revisions import AgentChange
from improvements.proposals.effect import in_effect_since, versions_written
from improvements.proposals.figures import (
    OF_CONVERSATIONS,
    OF_INSTRUCTIONS,
    Figures,
    figures_shown,
    share_label,
)
from improvements.proposals.models import LIVE, Proposal
from improvements.proposals.schemas import Status
from improvements.proposals.services import MOVES
from improvements.proposals.wording import KIND_LABELS, refusal_words
from runtime.agents.models import Agent, AgentVersion
from runtime.agents.users import agents_behind
from runtime.turns.models import Response
from runtime.versions.models import Versioned
from runtime.versions.naming import with_authors
from tenants.actors import Actor
from tenants.operators.roles import Role
from tenants.schemas import Json, Query


class InboxFilter(Query):
    """Without a status: all that still waits for someone, open or accepted."""

    status: Status | Literal["all"] | None = None
    check: str | None = None
    agent: str | None = None


def inbox(actor: Actor, query: InboxFilter) -> QuerySet[Proposal]:
    rows = Proposal.visible_to(actor).select_related("agent").defer("suggested", "rationale")
    if query.status != "all":
        rows = rows.filter(status__in=[query.status] if query.status else LIVE)
    wanted = {"check_name": query.check, "agent_id": query.agent}
    return rows.filter(**{name: value for name, value in wanted.items() if value}).order_by("-impact", "id")


def filter_choices(actor: Actor) -> Json:
    rows = Proposal.visible_to(actor)
    checks = rows.values_list("check_name", flat=True).distinct()
    return {
        "statuses": dict(rows.values_list("status").annotate(count=Count("*"))),
        "checks": sorted(((name, check_label(name)) for name in checks), key=lambda each: each[1]),
        "agents": rows.exclude(agent=None)
        .values_list("agent_id", "agent__name")
        .distinct()
        .order_by("agent__name"),
    }


@dataclass
class Pane:
    actor: Actor
    proposal: Proposal

    @property
    def check(self) -> str:
        return check_label(self.proposal.check_name)

    @property
    def kind(self) -> Any:
        return KIND_LABELS[self.proposal.kind]

    @cached_property
    def figures(self) -> Figures:
        return figures_shown(self.proposal.check_name, self.proposal.figures)

    @property
    def share_label(self) -> Any:
        return share_label(self.proposal.check_name)

    @property
    def counts_conversations(self) -> bool:
        return self.proposal.check_name in OF_CONVERSATIONS

    @property
    def is_measured_again(self) -> bool:
        has_share = self.proposal.figures.get("share") is not None
        return has_share and self.proposal.check_name != OF_INSTRUCTIONS and bool(self.in_effect_since)

    @cached_property
    def target(self) -> Versioned | None:
        return target_of(self.proposal)

    @property
    def target_page(self) -> str | None:
        return self.target._meta.model_name if self.target else None

    @property
    def target_gone(self) -> bool:
        return self.target is None and bool(self.proposal.target_id and self.proposal.target_version)

    @property
    def outdated(self) -> bool:
        return KINDS[self.proposal.kind].replaces(self.proposal.suggested) and target_moved_on(self.proposal)

    @property
    def is_external(self) -> bool:
        """The agent runs elsewhere, so a version here changes nothing that it does."""
        return isinstance(self.target, Agent) and not self.target.content["model"]

    @property
    def missing_skills(self) -> list[str]:
        wanted = (self.proposal.suggested or {}) if self.proposal.kind == AgentChange.kind else {}
        return [name for name in wanted.get("add_skills", []) if not skills_named(self.actor, [name])]

    @property
    def takes_effect(self) -> bool:
        return KINDS[self.proposal.kind].takes_effect

    @property
    def is_built_by_hand(self) -> bool:
        return self.proposal.kind == ConnectorRequest.kind

    @cached_property
    def moves(self) -> tuple[str, ...]:
        return MOVES[self.proposal.status] if self.actor.holds(Role.REVIEWER) else ()

    @property
    def editable(self) -> bool:
        return "applied" in self.moves and not self.is_built_by_hand

    @property
    def may_apply(self) -> bool:
        return not self.takes_effect or self.actor.holds(Role.ADMINISTRATOR, self.target)

    @property
    def refusal(self) -> str | None:
        code = self.proposal.auto_apply_refused
        return refusal_words(code) if code and self.proposal.is_live else None

    @property
    def decider(self) -> str | None:
        label = self.proposal.decided_by
        return with_authors(self.actor, [AgentVersion(created_by=label)])[0].author if label else None

    @cached_property
    def written(self) -> list[tuple[Any, str]]:
        """Each version that applying wrote, with the name of its page."""
        return [(each, f"{each.parent._meta.model_name}-version") for each in versions_written(self.proposal)]

    @cached_property
    def agents_behind(self) -> list[Agent]:
        published = (version for version, _page in self.written if not version.is_draft)
        return [agent for version in published for agent in agents_behind(self.actor, version)]

    @property
    def in_effect_since(self) -> Any:
        return in_effect_since(self.proposal) if self.proposal.status == "applied" else None

    @cached_property
    def related(self) -> list[Proposal]:
        others = self.proposal.same_finding() & Proposal.objects.filter(Proposal.reach(self.actor))
        return list(others.exclude(pk=self.proposal.pk).defer("suggested").order_by("-id")[:10])

    @cached_property
    def evidence(self) -> list[tuple[Any, Response | None]]:
        """Each with its turn, if that is still stored and the reader may see conversations."""
        rows = list(self.proposal.evidence.all())
        turns = Response.visible_to(self.actor).only("input", "outcome", "thread_id", "position")
        found = turns.in_bulk([row.response_id for row in rows]) if self.actor.has("traces") else {}
        return [(row, found.get(row.response_id)) for row in rows]
