"""What the console shows of trials: beside a proposal, and with the settings."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from django.utils.translation import gettext as _

from improvements.proposals.changes.revisions import AgentTrim
from improvements.proposals.models import Proposal
from improvements.settings.services import settings_of
from improvements.trials.budget import NoTrial, budget_free, trial_runner
from improvements.trials.candidates import PROVABLE, agents_changed
from improvements.trials.models import Trial
from improvements.trials.planning import Plan, real_tools, really_called, trial_suites
from improvements.trials.proofs import Proof, proof_standing, proofs_of, with_bases
from improvements.trials.schemas import TrialIn
from improvements.trials.services import plan_summary, proof_plan
from runtime.agents.models import Agent
from tenants.actors import Actor
from tenants.errors import Refusal
from tenants.operators.roles import Role
from tenants.schemas import Json

KEY_TROUBLE = ("no_trial_key", "trial_key_gone", "trial_key_uncapped", "trial_not_permitted")


class Headline(NamedTuple):
    tone: str
    title: str
    text: str


@dataclass
class Panel:
    """`change` is what the proposal's form holds now. `unreadable` says why that cannot be told."""

    actor: Actor
    proposal: Proposal
    change: Json | None
    options: TrialIn = field(default_factory=TrialIn)
    unreadable: Refusal | None = None

    repeat_choices = (1, 3, 5, 9)  # Odd, so that a majority always exists.

    @cached_property
    def proof(self) -> Proof | None:
        """One that is running, else that of the change on the page, else the newest."""
        proofs = proofs_of(self.proposal, self.change)
        if proofs and proofs[0].trial.status == "running":
            return proofs[0]
        return proof_standing(self.proposal, self.change) or next(iter(proofs), None) or self._trimming()

    @property
    def is_running(self) -> bool:
        return bool(self.proof and self.proof.trial.status == "running")

    @property
    def is_offered(self) -> bool:
        provable = self.proposal.kind in PROVABLE and self.proposal.is_live
        return provable and self.actor.holds(Role.REVIEWER) and not self.is_running

    @property
    def progress(self) -> Json:
        runs = self.proof.trial.runs if self.proof else []
        return {"done": sum(r.completed_steps for r in runs), "total": sum(r.total_steps for r in runs)}

    @property
    def measured(self) -> list[str]:
        parts = self.proof.trial.tried.values() if self.proof else []
        return [", ".join(part) if isinstance(part, list) else part for part in parts if part]

    @cached_property
    def agents(self) -> list[Agent]:
        return agents_changed(self.actor, self.proposal)

    @property
    def untried(self) -> list[str]:
        return [agent.name for agent in self.agents if self.proof and agent.id != self.proof.trial.agent_id]

    @cached_property
    def offer(self) -> Json:
        """The trial that could start, or why none can."""
        planned = self.unreadable or self._plan()
        if isinstance(planned, Plan):
            return {"plan": planned, "summary": plan_summary(planned)}
        return {
            "refusal": planned.detail,
            "is_key_trouble": planned.code in KEY_TROUBLE,
            "code": planned.code,
        }

    @property
    def headline(self) -> Headline | None:
        if self.proof is None or (result := self.proof.trial.result) is None:
            return None
        verdict, reproducing = result["verdict"], result["reproducing"]
        if verdict == "worse":
            return Headline(
                "bad", _("This change makes the agent worse"), _("The loss is too steady for chance.")
            )
        if self.proof.regressed:
            text = _("The published version passes them, and the changed one does not.")
            return Headline("bad", _("This change breaks steps that pass today"), text)
        text = {
            "better": _("The suite's score rose by more than chance explains."),
            "no_worse": _("No step regressed, and the suite is large enough to rule out a real loss."),
            "cannot_tell": _("No step regressed, but it takes more scenarios to rule out a real loss."),
        }[verdict]
        if reproducing is None:
            return Headline("good", _("It is better") if verdict == "better" else _("Nothing broke"), text)
        if not reproducing["reproduced"]:
            return Headline("warn", _("Nothing broke, but no scenario reproduced the problem"), text)
        if not reproducing["fixed"]:
            return Headline("warn", _("Nothing broke, but the problem is still there"), text)
        if reproducing["fixed"] < reproducing["reproduced"]:
            return Headline("warn", _("It fixes part of the problem, and nothing broke"), text)
        return Headline("good", _("It fixes the reproduced problem, and nothing broke"), text)

    def _plan(self) -> Plan | Refusal:
        try:
            return proof_plan(
                self.actor, self.proposal, self.options.model_copy(update={"change": self.change})
            )
        except Refusal as refusal:
            return refusal

    def _trimming(self) -> Proof | None:
        """The trial that an `agent_trimmed` proposal came from is its first proof."""
        if self.proposal.kind != AgentTrim.kind:
            return None
        trials = with_bases(Trial.visible_to(self.actor)).filter(pk=self.proposal.figures.get("trial_id"))
        return next((Proof(self.proposal, trial, self.change) for trial in trials), None)


def settings_overview(actor: Actor) -> Json:
    published = Agent.listed(actor).filter(version__isnull=False).select_related("source").order_by("name")
    hosted = [agent for agent in published if agent.content["model"]]
    suites, real = trial_suites(actor, hosted), real_tools(hosted)
    rows = [
        (agent, suite, sorted(really_called(agent, agent.content["tools"], suite.content["scenarios"], real)))
        for agent in hosted
        if (suite := suites.get(agent.id))
    ]
    try:
        runner = trial_runner(actor.organisation, settings_of(actor.organisation).trial_key_id)
    except NoTrial as refusal:
        return {"rows": rows, "refusal": refusal.detail}
    return {"rows": rows, "key": runner.key, "left": budget_free(runner)}
