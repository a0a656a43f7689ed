from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from django.utils.translation import gettext_lazy as _
from pydantic import Field

from improvements.analyses.window import Window
from improvements.detectors.base import Count, Detector, Draft, Finding
from improvements.drafting.rules import Rule, figures_only, rule_ask, rule_draft
from improvements.drafting.scenarios import SCENARIOS, scenarios_ask, suite_draft
from improvements.drafting.wording import counted, listed, percent, share
from improvements.proposals.models import Proposal
from improvements.sampling.samples import EXAMPLES, said_in
from improvements.sampling.topics import Keys, digest, largest
from improvements.sampling.troubles import Trouble, troubles
from runtime.agents.models import Agent

MAX_AN_AGENT = 3
ENDINGS = {
    "thumbs_down": "got a thumbs down",
    "handed_over": "went to a person",
    "failed": "got no answer",
    "tool_error": "never got past the error",
}

TASK = """\
These conversations of one agent ended badly, as `what_happened` says, and were grouped by their words \
alone. First decide whether most of them show one and the same problem. A hand-over that the instructions \
call for, or a user who dislikes a correct refusal, is no problem. If they do, explain what goes wrong \
and why, and write the rule that prevents it. If no instruction could, because the agent lacks a fact or \
a tool or something is broken, say what is needed and give null for `rule`."""
REPRODUCE = """\
These conversations of one agent show the fault that `problem` describes. Write five different scenarios \
that reproduce it: the agent as it is should fail each of them, and an agent without the fault should \
pass."""


class Diagnosis(Rule):
    one_problem: bool = Field(description="Whether most of the conversations show the same, real problem.")


class RecurringFailure(Detector):
    label = _("Recurring failure")
    explanation = _(
        "How many conversations ended badly for one cause: a thumbs down, a hand-over or an error."
    )
    needs_tracing = True

    threshold: Count = 5

    def detect(self, window: Window) -> Iterator[Finding]:
        for agent in window.busy_agents:
            told = Proposal.objects.filter(agent=agent, check_name="failing_tool").exclude(status="resolved")
            tools, keys = set(told.values_list("finding_key", flat=True)), Keys(window, agent)
            found = troubles(window, agent, self.threshold)
            found = [each for each in found if not each.tool or digest(each.tool) not in tools]
            yield from largest(window, [_finding(window, agent, each, keys) for each in found], MAX_AN_AGENT)


def _finding(window: Window, agent: Agent, trouble: Trouble, keys: Keys) -> Finding:
    total, about = window.use(agent).conversations, "" if trouble.exact else "About "
    endings: dict[str, float] = defaultdict(float)
    for case in trouble.cases:
        endings[case.outcome] += case.weight
    how = listed([f"{round(amount):,} {ENDINGS[outcome]}" for outcome, amount in endings.items()])
    tool = trouble.tool and window.pseudonymiser(agent).tool(trouble.tool)
    title, shared = _named(agent, trouble, tool, listed([f"“{word}”" for word in trouble.words]))
    summary = (
        f"{about}{trouble.size:,} of {counted(total, 'conversation')} ({percent(trouble.size / total)}) "
        f"ended badly, {shared}: {how}."
    )
    if trouble.rates:
        its, usual = map(percent, trouble.rates)
        summary += f" That is {its} of the requests of this kind, against {usual} of all others."
    named = {"tool": tool, "cause": trouble.cause, "words": trouble.words}
    return Finding(
        agent,
        keys.take(trouble.kind, trouble.texts)
        if trouble.texts
        else digest(f"{trouble.tool} {trouble.cause}"),
        {"share": share(trouble.size, total), "turns": total, "conversations": trouble.size}
        | {"estimated": not trouble.exact}
        | {name: value for name, value in named.items() if value},
        title=title,
        summary=summary,
        impact=trouble.size,
        evidence=lambda: [case.passage.turn for case in trouble.cases],
        drafts=lambda: _drafts(window, agent, trouble, summary),
    )


def _named(agent: Agent, trouble: Trouble, tool: str | None, words: str) -> tuple[str, str]:
    """A title, and what the conversations have in common."""
    match trouble.kind:
        case "tool":
            return f"{agent.name} gets stuck on {tool}", f"each with the error “{trouble.cause}”"
        case "failure":
            return f"{agent.name} often fails to answer", f"each for the reason “{trouble.cause}”"
        case "comment":
            title = f"People make the same complaint about {agent.name}"
            return f"{title}: {words}" if words else title, "with much the same comment"
    return f"{agent.name} does badly on requests that mention {words}", "all after much the same request"


def _drafts(window: Window, agent: Agent, trouble: Trouble, summary: str) -> list[Draft]:
    if not window.reads:
        return [figures_only(agent)]
    sample = [case.passage for case in trouble.cases[:EXAMPLES]]
    shown = {"conversations": [each.excerpt for each in sample]}
    reply = rule_ask(window, agent, TASK, {"what_happened": summary} | shown, Diagnosis)
    if reply is None:
        return [figures_only(agent)]
    if not reply.one_problem:
        window.count("no_draft")
        return []
    mended = rule_draft(window, agent, reply)
    scenarios = scenarios_ask(
        window, agent, REPRODUCE, {"problem": reply.explanation} | shown, said_in(sample)
    )
    if not scenarios:
        return [mended]
    draft = suite_draft(window, agent, scenarios, f"{agent.name}: {scenarios[0]['title']}")
    title = f"Test {agent.name} on a failure that keeps coming back"
    told = f"{summary} These scenarios replay that, to show whether a change mends it and keeps it mended."
    return [mended, replace(draft, part=SCENARIOS, title=title, summary=told)]
