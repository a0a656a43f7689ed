from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from django.db.models import Count, QuerySet
from django.utils.translation import gettext_lazy as _

from improvements.analyses.window import Window
from improvements.detectors.base import Detector, Draft, Finding, Share
from improvements.drafting.skills import rewrite
from improvements.drafting.wording import Toll, counted, listed, percent, share
from improvements.proposals.changes.revisions import SkillRewrite
from improvements.sampling.samples import examples, newest, said_in
from runtime.agents.models import Agent
from runtime.skills.models import Skill
from runtime.turns.models import Response

_LOADS = """
    SELECT skill, agent_id, count(*), count(*) FILTER (WHERE outcome <> 'ok')
    FROM turns, LATERAL (SELECT DISTINCT unnest(skills_loaded) AS skill) AS loaded
    WHERE skills_loaded <> '{}' GROUP BY 1, 2
"""

TASK = """\
Turns in which an agent loads this skill often end badly: with a thumbs down, a hand-over, an error or no \
answer. Each of `conversations` ends in such a turn. Find what in the skill is wrong, missing or unclear, \
explain that, and mend it. If the skill is not to blame, or is meant to end that way, say so and give \
null for `body`."""


@dataclass
class Record:
    """How turns went with a skill, and how the other turns of the same agents went."""

    agents: list[Agent] = field(default_factory=list)
    turns: int = 0
    bad: int = 0
    other_turns: int = 0
    other_bad: int = 0


class FailingSkill(Detector):
    label = _("Failing skill")
    explanation = _("The share of a skill's turns that ended badly, where that is more than without it.")

    threshold: Share = 0.25

    def detect(self, window: Window) -> Iterator[Finding]:
        records = _records(window)
        for skill in Skill.listed(window.actor).filter(version__isnull=False).order_by("id"):
            if (record := records[skill.name]).turns >= window.settings.min_turns:
                yield self._finding(window, skill, record)
            elif record.turns:
                window.unsure(None, skill.id)

    def _finding(self, window: Window, skill: Skill, record: Record) -> Finding:
        with_it = share(record.bad, record.turns)
        without = share(record.other_bad, record.other_turns) if record.other_turns else None
        figures = {"skill": skill.name, "share": with_it, "turns": record.turns, "other_share": without}
        if record.bad / record.turns < self.threshold or with_it <= (without or 0):
            return Finding(None, skill.id, figures, fires=False)
        bad = window.turns().filter(skills_loaded__contains=[skill.name]).exclude(outcome="ok")
        toll, agents = Toll.of(bad), record.agents
        names = listed([agent.name for agent in agents]) if len(agents) <= 3 else "the agents that use it"
        against = "" if without is None else f", against {percent(without)} of the other turns of {names}"
        return Finding(
            None,
            skill.id,
            figures | toll.figures,
            title=f"{percent(with_it).capitalize()} of the turns with the skill {skill.name} end badly",
            summary=(
                f"Of {counted(record.turns, 'turn')} that loaded it, {percent(with_it)} ended in a "
                f"thumbs down, a hand-over or an error{against}. That spoiled {toll}."
            ),
            impact=record.bad,
            evidence=partial(newest, bad),
            drafts=lambda: [_draft(window, skill, record.agents, bad)],
        )


def _records(window: Window) -> dict[str, Record]:
    records: dict[str, Record] = defaultdict(Record)
    agents, loads = {agent.id: agent for agent in window.agents}, window.rows(_LOADS)
    all_bad = window.turns().exclude(outcome="ok").values_list("agent").annotate(turns=Count("*"))
    bad_of = dict(all_bad) if loads else {}
    for name, agent_id, turns, bad in sorted(loads, key=lambda row: -row[3]):
        if agent := agents.get(agent_id):
            record = records[name]
            record.agents.append(agent)
            record.turns += turns
            record.bad += bad
            record.other_turns += window.turn_count(agent) - turns
            record.other_bad += bad_of.get(agent_id, 0) - bad
    return records


def _draft(window: Window, skill: Skill, agents: list[Agent], bad: QuerySet[Response]) -> Draft:
    if not window.reads:
        return Draft(SkillRewrite.kind, skill)
    pinned = {pin["version"] for agent in agents for pin in agent.content["skills"] if pin["id"] == skill.id}
    if pinned and skill.version not in pinned:
        why = (
            f"These turns ran an older version of the skill. Pin version {skill.version} before changing it."
        )
        return Draft(SkillRewrite.kind, skill, None, why)
    sample = examples(newest(bad))
    data = {"conversations": [passage.excerpt for passage in sample]}
    return rewrite(window, agents[0], skill, TASK, data, said_in(sample))
