"""A new skill with the agent versions that pin it, or a new body for a skill that exists."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field, StringConstraints
from pydantic_core import to_json

from improvements.analyses.analyst import Question, Said
from improvements.analyses.gate import Authored
from improvements.analyses.window import Window
from improvements.detectors.base import Draft
from improvements.drafting.rules import Explanation
from improvements.drafting.screening import explanation, passes
from improvements.proposals.changes.base import skills_named
from improvements.proposals.changes.creations import NewSkill
from improvements.proposals.changes.revisions import AgentChange, SkillRewrite
from improvements.proposals.models import MAIN
from runtime.agents.models import Agent
from runtime.skills.documents import MAX_DESCRIPTION, skill_read
from runtime.skills.models import Skill
from tenants.schemas import Json

MAX_REWRITTEN = 12_000  # Characters. A model that copies out more than this begins to drop things.

Slug = Annotated[
    str,
    StringConstraints(strip_whitespace=True, to_lower=True, pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"),
    Field(description="Two to four lower-case words with hyphens between them."),
]
When = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_DESCRIPTION),
    Field(description="One sentence that tells an agent when to load the skill. It sees nothing else of it."),
]
Body = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2 * MAX_REWRITTEN)]

HOW_TO_WRITE = """

A skill's `body` is Markdown without front matter, which an agent reads just before it does the work: \
short numbered steps in the imperative, with the checks and exceptions that matter. It is about the \
organisation's work, in your own words. Invent no facts or policies. Add no names, contact details, \
links, ids or placeholders: a draft that has one is thrown away."""
HOW_TO_REWRITE = """

Give the whole new body, in the skill's own language. Change as little as will do, and keep every other \
line word for word."""


class Written(Said):
    name: Slug
    description: When
    body: Body


class Rewrite(Said):
    explanation: Explanation
    body: Body | None = Field(description="Null if no change to the skill would help.")


def skill_md(name: str, description: str, body: str) -> str:
    # A JSON string is a YAML scalar, whatever it holds.
    quoted = to_json(" ".join(description.split())).decode()
    return f"---\nname: {name}\ndescription: {quoted}\n---\n\n{body.strip()}\n"


def is_fit(window: Window, agent: Agent | None, skill: Written, sources: Sequence[str]) -> bool:
    return passes(window, agent, [skill.name.replace("-", " "), skill.description, skill.body], sources)


def creation(skill: Written, rationale: str | None) -> Draft:
    change = {"name": skill.name, "skill_md": skill_md(skill.name, skill.description, skill.body)}
    return Draft(NewSkill.kind, Skill(name=skill.name), change, rationale)


def adoption(agent: Agent, name: str, summary: str, **change: str) -> Draft:
    return Draft(
        AgentChange.kind,
        agent,
        {"add_skills": [name], **change},
        "Apply the proposal that creates the skill first, and publish that skill.",
        part=agent.id,
        title=f"Give {agent.name} the new skill {name}",
        summary=summary,
    )


def created_for(window: Window, agent: Agent | None, key: str) -> Skill | None:
    """The skill that an applied proposal of this finding made, if it is still there."""
    applied = window.earlier().filter(
        agent=agent, finding_key=key, part=MAIN, status="applied", kind=NewSkill.kind
    )
    ids = [reference["id"] for reference in applied.values_list("applied_ref", flat=True) if reference]
    return next(iter(skills_named(window.actor, ids)), None)


def rewrite(
    window: Window, agent: Agent | None, skill: Skill, task: str, data: Json, sources: Sequence[str]
) -> Draft:
    """The front matter stays as it is. Without a body that is fit to propose, the draft has no change."""
    whole, draft = skill.content["skill_md"], Draft(SkillRewrite.kind, skill)
    if skill.source_id or len(whole) > MAX_REWRITTEN:
        window.count("not_rewritable")
        return draft
    shown = {"skill": Authored(skill, ("skill_md",))} | data
    if (reply := window.ask(Question(task + HOW_TO_WRITE + HOW_TO_REWRITE, shown, Rewrite, agent))) is None:
        return draft
    draft.rationale = explanation(window, agent, reply.explanation)
    known = {line.strip() for line in whole.splitlines()}
    added = [line for line in (reply.body or "").splitlines() if line.strip() not in known]
    if not reply.body or reply.body == skill_read(whole).body or reply.body.startswith("---"):
        window.count("no_draft")
    elif passes(window, agent, ["\n".join(added)], sources):
        draft.change = {"skill_md": f"{_front_matter(whole)}\n\n{reply.body}\n"}
    return draft


def _front_matter(whole: str) -> str:
    lines = whole.lstrip("\ufeff \t\r\n").splitlines()
    closing = [line.rstrip() for line in lines].index("---", 1)
    return "\n".join(lines[: closing + 1])
