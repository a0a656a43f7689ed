"""What each outcome and each count of a check means, in words."""

from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _

from improvements.analyses.models import Analysis
from improvements.detectors import DETECTORS
from improvements.pages import check_label
from improvements.proposals.wording import refusal_words
from tenants.schemas import Json

OUTCOMES = {
    "partial": _(
        "It ran out of model calls or budget before it had read everything, so it resolved nothing."
    ),
    "failed": _("It stopped on a fault of ours. The server’s log has the cause."),
    "interrupted": _("The analysis stopped before this check had finished."),
    "skipped_no_tracing": _("It has to read conversations, and tracing is off for this organisation."),
}
COUNTS = {
    "written": _("Proposals written or refreshed"),
    "resolved": _("Proposals resolved, since the problem is gone"),
    "auto_applied": _("Proposals applied without review"),
    "auto_apply_refused": _("Proposals that could not be applied without review, and stay open"),
    "no_answer": _("Questions to which the model gave no valid reply"),
    "no_draft": _("Findings for which the model offered no change"),
    "no_procedure": _("Texts in which the model found no procedure"),
    "no_lesson": _("Groups of episodes in which the model found no lesson"),
    "not_rewritable": _("Targets that are a linked copy, or too long to rewrite whole"),
    "about_a_person": _("Drafts dropped because they held personal data"),
    "too_close_to_source": _("Drafts dropped because they nearly copied a message"),
    "not_a_scenario": _("Drafts dropped because they were not a valid scenario"),
    "too_few_read": _("Agents with too few conversations to draft from"),
    "too_few_kept": _("Sets of drafts of which fewer than three survived"),
    "too_few_agents": _("Procedures that too few agents share"),
    "window_too_short": _("Agents not tried, since the window is under seven days"),
    "too_few_turns": _("Agents with too few turns to judge"),
    "no_judge": _("Suites with judged checks and no judge model"),
    "no_cost_history": _("Agents without a finished run to estimate a trial’s cost from"),
    "all_tools_used": _("Agents with no tool to remove"),
    "no_model_named": _("Agents that name no model"),
    "names_a_router": _("Agents that name a router, which has no single price"),
    "no_token_history": _("Agents without token counts to compare prices on"),
    "current_unpriced": _("Agents whose present model has no price"),
    "no_cheaper_model": _("Agents for which the catalogue has no cheaper model"),
    "not_shorter": _("Rewritten instructions that saved under 10%"),
    "markers_lost": _("Rewritten instructions that lost a variable, or a tool’s or skill’s name"),
    "no_trial_key": _("Trials not started, since no trial key is chosen"),
    "trial_key_gone": _("Trials not started, since the trial key is deleted, disabled or expired"),
    "trial_key_uncapped": _("Trials not started, since the trial key has no monthly cap"),
    "budget_exhausted": _("Trials not started, since they would cost more than the month has left"),
    "trial_not_permitted": _("Trials not started, since the trial key may not use the agent or the model"),
    "no_suite": _("Proofs not started, since the agent has no suite with required checks"),
    "not_provable": _("Proofs not started, since there is no finished change or no hosted agent to try"),
    "trial_limit": _("Trials not started, since three already were"),
    "queued": _("Trials started"),
    "running": _("Earlier trials that are still running"),
    "proposed": _("Earlier trials that led to a proposal"),
    "not_better": _("Earlier trials whose candidate was worse, or saved too little"),
    "run_failed": _("Earlier trials in which a run met an error"),
    "target_changed": _("Earlier trials whose agent changed meanwhile"),
    "agent_deleted": _("Earlier trials whose agent was deleted"),
}
NOT_PERMITTED = _("Proposals left out, since they could not be applied. %(why)s")
NOTHING = _("It found nothing to propose.")
NO_TURNS = _("It had no turns to read.")
NO_MODEL = _("It needs an analysis model, and there was none.")


class Count(NamedTuple):
    amount: int
    words: Any
    name: str


class CheckRow(NamedTuple):
    name: str
    label: str
    outcome: str
    remark: Any
    counts: list[Count]


def checks_explained(analysis: Analysis) -> list[CheckRow]:
    """Those that have ended, then the one at work, then those that wait."""
    waiting = [
        CheckRow(name, check_label(name), "pending" if place else "running", None, [])
        for place, name in enumerate(analysis.pending)
    ]
    return [_ended(analysis, name, result) for name, result in analysis.checks.items()] + waiting


def _why_silent(analysis: Analysis, name: str) -> Any:
    if DETECTORS[name].needs_model and not analysis.model:
        return NO_MODEL
    return NO_TURNS if DETECTORS[name].reads_turns and analysis.turns == 0 else NOTHING


def _ended(analysis: Analysis, name: str, result: Json) -> CheckRow:
    known = [
        each for each in COUNTS | result if each not in ("outcome", "not_permitted") and result.get(each)
    ]
    counts = [Count(result[each], COUNTS.get(each, each.replace("_", " ")), each) for each in known]
    counts += [
        Count(amount, NOT_PERMITTED % {"why": refusal_words(code)}, code)
        for code, amount in result.get("not_permitted", {}).items()
    ]
    remark = OUTCOMES.get(result["outcome"]) or (None if counts else _why_silent(analysis, name))
    return CheckRow(name, check_label(name), result["outcome"], remark, counts)
