from collections.abc import Iterator
from functools import partial

from django.utils.translation import gettext_lazy as _

from improvements.analyses.window import Window
from improvements.detectors.base import Detector, Draft, Finding, Share
from improvements.drafting.abilities import tools_shown
from improvements.drafting.rules import Rule, figures_only, rule_ask, rule_draft
from improvements.drafting.wording import Toll, counted, percent, share
from improvements.sampling.causes import Cause, causes_of
from improvements.sampling.samples import EXAMPLES, examples, newest
from improvements.sampling.topics import digest
from runtime.agents.models import Agent
from runtime.turns.models import Response
from tenants.schemas import Json

MAX_WORDINGS = 500
MAX_TURNS = 4 * EXAMPLES  # Several of them may be in one conversation.
SHOWN_CAUSES = 3

# A call to a tool that does not exist is `missing_tool`'s to report.
_CALLS = """
    SELECT agent_id, tool, sum(turns * cardinality(array_positions(tools_called, tool)))::bigint,
           sum(turns * cardinality(array_positions(tools_failed, tool)))::bigint, sum(turns)::bigint
    FROM (SELECT agent_id, tools_called, tools_failed, tools_unknown, count(*) AS turns
          FROM turns WHERE tools_called <> '{}' GROUP BY 1, 2, 3, 4) AS alike,
         LATERAL (SELECT DISTINCT unnest(tools_called) AS tool) AS called
    WHERE tool <> ALL(tools_unknown) GROUP BY 1, 2 ORDER BY 4 DESC, 2
"""
# Errors that differ only in a number or an id count as one wording, which bounds what is read here.
_ERRORS = r"""
    SELECT (max(ARRAY[id, error]))[2], (array_agg(id ORDER BY id DESC))[:%(examples)s], count(*)
    FROM (SELECT id, call->>'error' AS error FROM turns, json_array_elements(tool_calls) AS call
          WHERE %(tool)s = ANY(tools_failed) AND call->>'name' = %(tool)s) AS calls
    WHERE error IS NOT NULL
    GROUP BY regexp_replace(error, '[\w.-]*[0-9@][\w.-]*', '', 'g'),
             substring(lower(error) FROM '(?:http|answered|status|error)[a-z: ]{1,7}([1-5]\d\d)')
    ORDER BY 3 DESC, 1 LIMIT %(wordings)s
"""

TASK = """\
Calls to one of this agent's tools often fail. `cause` is their commonest error, with … for each value, \
and each of `conversations` ends in a turn that met it. Compare the failing arguments with what the agent \
knew at that point, and work out what it did wrong. Explain that, and write the rule that avoids this \
cause. If the agent could not have avoided it (an outage, a time-out, a refused credential, a fault in \
the tool), say what needs mending instead and give null for `rule`."""


class FailingTool(Detector):
    label = _("Failing tool")
    explanation = _("The share of a tool's calls that fail, with the commonest causes.")

    threshold: Share = 0.1

    def detect(self, window: Window) -> Iterator[Finding]:
        agents = {agent.id: agent for agent in window.agents}
        for agent_id, tool, calls, failures, turns in window.rows(_CALLS):
            if (agent := agents.get(agent_id)) is None:
                continue
            if calls < window.settings.min_turns:
                if failures:
                    window.unsure(agent, digest(tool))
                continue
            name = window.pseudonymiser(agent).tool(tool)
            figures = {"tool": name, "share": share(failures, calls), "turns": turns}
            figures |= {"calls": calls, "failures": failures}
            if failures / calls >= self.threshold:
                yield _finding(window, agent, tool, figures)
            else:
                yield Finding(agent, digest(tool), figures, fires=False)


def _finding(window: Window, agent: Agent, tool: str, figures: Json) -> Finding:
    failed = window.turns(agent).filter(tools_failed__contains=[tool])
    toll, causes = Toll.of(failed), _causes(window, agent, tool) if window.tracing else []
    shown = [{"cause": cause.text, "calls": cause.calls} for cause in causes]
    return Finding(
        agent,
        digest(tool),
        figures | toll.figures | ({"causes": shown} if shown else {}),
        title=f"{percent(figures['share']).capitalize()} of {agent.name}'s calls to {figures['tool']} fail",
        summary=(
            f"{figures['failures']:,} of {counted(figures['calls'], 'call')} failed. That held up {toll}. "
            + _told(window, causes)
        ),
        impact=toll.turns,
        evidence=partial(newest, failed),
        drafts=lambda: [_draft(window, agent, tool, causes)],
    )


def _causes(window: Window, agent: Agent, tool: str) -> list[Cause]:
    wordings = window.rows(_ERRORS, agent, tool=tool, examples=MAX_TURNS, wordings=MAX_WORDINGS)
    return causes_of(window, agent, (Cause(*each) for each in wordings))[:SHOWN_CAUSES]


def _told(window: Window, causes: list[Cause]) -> str:
    if not causes:
        return "" if window.tracing else "Turn on tracing to see the causes."
    first, *others = (f"“{cause.text}” ({counted(cause.calls, 'call')})" for cause in causes)
    return f"The commonest cause is {first}{', then ' if others else ''}{' and '.join(others)}."


def _draft(window: Window, agent: Agent, tool: str, causes: list[Cause]) -> Draft:
    if not (window.reads and causes):
        return figures_only(agent)
    sample = examples(Response.objects.filter(pk__in=causes[0].turn_ids[:MAX_TURNS]).order_by("-id"))
    data = {
        "tool": tools_shown(window, [tool], ("description", "parameters"))[0],
        "cause": causes[0].text,
        "conversations": [passage.excerpt for passage in sample],
    }
    return rule_draft(window, agent, rule_ask(window, agent, TASK, data, Rule))
