from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from django.utils.translation import gettext_lazy as _

from improvements.detectors.base import Detector, Draft, Finding
from improvements.proposals.changes.revisions import SkillRetirement
from runtime.agents.models import Agent
from runtime.skills.models import Skill
from runtime.versions.models import PUBLISHED

if TYPE_CHECKING:
    from improvements.analyses.window import Window


class UnusedSkill(Detector):
    label = _("Unused skill")
    explanation = _("A skill that agents carried through a whole window without ever loading it.")

    enabled: bool = False
    threshold: None = None

    def detect(self, window: "Window") -> Iterator[Finding]:
        carriers: dict[str, list[Agent]] = defaultdict(list)
        for agent in window.agents:
            for pin in agent.content["skills"]:
                carriers[pin["id"]].append(agent)
        for skill in Skill.listed(window.actor).filter(pk__in=carriers).order_by("id"):
            turns = sum(window.turn_count(agent) for agent in carriers[skill.id])
            if window.turns().filter(skills_loaded__contains=[skill.name]).exists():
                continue
            if turns >= window.settings.min_turns and all(
                _carried(a, skill, window) for a in carriers[skill.id]
            ):
                yield _finding(skill, carriers[skill.id], turns)
            else:
                window.unsure(None, skill.id)


def _carried(agent: Agent, skill: Skill, window: "Window") -> bool:
    """Whether every version of the agent that was in use during the window pinned the skill."""
    versions = agent.versions.filter(status=PUBLISHED)
    first = versions.filter(published_at__lte=window.start).order_by("number").last()
    used = versions.filter(number__gte=first.number) if first else []
    return bool(used) and all(skill.id in (pin["id"] for pin in each.content["skills"]) for each in used)


def _finding(skill: Skill, agents: list[Agent], turns: int) -> Finding:
    return Finding(
        agent=None,
        key=skill.id,
        figures={"skill": skill.name, "share": 0, "turns": turns, "agents": len(agents)},
        title=f"The skill {skill.name} is never loaded",
        summary=(
            f"Its description went to the model in {turns:,} turns, and not one loaded it. "
            "Removing it makes each of those turns a little cheaper, and the choice of skills clearer."
        ),
        drafts=lambda: [Draft(SkillRetirement.kind, skill, {"skill_id": skill.id})],
    )
