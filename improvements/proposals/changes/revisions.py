"""The kinds that write a new version of something that exists."""

from typing import Self

from pydantic import Field, model_validator

from evaluations.suites.models import Suite
from evaluations.suites.schemas import Scenarios
from improvements.proposals.changes.base import (
    ALL_LEVELS,
    Change,
    Revision,
    Words,
    Written,
    changes_nothing,
    skills_named,
)
from improvements.proposals.models import Proposal
from runtime.agents.models import Agent
from runtime.prompts.models import Prompt
from runtime.skills.models import Skill
from runtime.skills.schemas import SkillName
from runtime.versions.drafts import draft_publish
from runtime.versions.merge import same
from runtime.versions.models import DRAFT, Version
from tenants.actors import Actor
from tenants.schemas import Json, Name, Ref, field_error


class AgentChange(Revision):
    kind, capabilities, levels = "agent_version", ("agents",), ALL_LEVELS
    target, replacing = Agent, ("instructions",)

    instructions_addition: Words | None = None
    instructions: Words | None = None
    add_tools: list[Name] = []
    add_skills: list[Ref] = Field([], description="Names or ids.")
    remove_skills: list[Ref] = []

    def edit(self, actor: Actor, content: Json) -> Json:
        removed = {skill.id for skill in skills_named(actor, self.remove_skills)}
        pins = [pin for pin in content["skills"] if pin["id"] not in removed]
        added = [s for s in skills_named(actor, self.add_skills) if s.id not in (pin["id"] for pin in pins)]
        return content | {
            "instructions": _extended(
                self.instructions or content["instructions"], self.instructions_addition
            ),
            "tools": list(dict.fromkeys([*content["tools"], *self.add_tools])),
            "skills": pins + [{"id": skill.id, "version": skill.shown.number} for skill in added],
        }


class PromptChange(Revision):
    kind, capabilities, levels = "prompt_version", ("prompts",), ALL_LEVELS
    target, replacing = Prompt, ("template",)

    template: Words | None = None
    template_addition: Words | None = None

    def edit(self, actor: Actor, content: Json) -> Json:
        return content | {"template": _extended(self.template or content["template"], self.template_addition)}


class SkillRewrite(Revision):
    kind, capabilities, levels = "skill_rewrite", ("skills",), ALL_LEVELS
    target, replacing = Skill, ("skill_md",)

    skill_md: Words
    name: SkillName | None = None

    def edit(self, actor: Actor, content: Json) -> Json:
        return content | {"skill_md": self.skill_md}


class ScenariosAddition(Revision):
    kind, capabilities, target = "evaluation_scenarios", ("evaluations", "agents"), Suite

    scenarios: Scenarios

    def edit(self, actor: Actor, content: Json) -> Json:
        held = {tuple(step["input"] for step in scenario["steps"]) for scenario in content["scenarios"]}
        new = [s for s in self.scenarios if tuple(step.input for step in s.steps) not in held]
        return content | {"scenarios": [*content["scenarios"], *(s.document() | {"id": None} for s in new)]}


class AgentTrim(Revision):
    kind, capabilities, target = "agent_trimmed", ("agents",), Agent
    replacing, takes_effect = ("remove_tools", "model", "instructions"), True

    remove_tools: list[Name] | None = None
    model: Name | None = None
    instructions: Words | None = None

    @model_validator(mode="after")
    def _one_thing(self) -> Self:
        if sum(getattr(self, name) is not None for name in self.replacing) != 1:
            raise field_error("Give exactly one of remove_tools, model and instructions")
        return self

    def edit(self, actor: Actor, content: Json) -> Json:
        tools = [name for name in content["tools"] if name not in (self.remove_tools or ())]
        return (
            content | self.model_dump(include={"model", "instructions"}, exclude_none=True) | {"tools": tools}
        )

    def write(self, actor: Actor, proposal: Proposal) -> list[Written]:
        """Publishes the measured draft; one that was discarded or edited since is written again."""
        agent = Agent.find(actor, proposal.target_id)
        number = proposal.figures.get("draft_version", 0)
        draft: Version | None = agent.versions.filter(status=DRAFT, number=number).first()
        if draft is None or not same(draft.content, self.edit(actor, agent.content)):
            draft = self.draft(actor, agent, proposal.id)
        agent.versions.filter(pk=draft.pk).update(proposal_id=proposal.id)
        return [draft_publish(actor, agent, draft.number)]


class SkillRetirement(Change):
    kind, capabilities = "skill_retire", ("skills", "agents")

    skill_id: Ref

    def write(self, actor: Actor, proposal: Proposal) -> list[Written]:
        if not (agents := self.pinning(actor)):
            raise changes_nothing()
        return [self.for_each().draft(actor, agent, proposal.id) for agent in agents]

    def pinning(self, actor: Actor) -> list[Agent]:
        agents = Agent.listed(actor).filter(source=None, version__isnull=False).order_by("id")
        return [a for a in agents if any(pin["id"] == self.skill_id for pin in a.content["skills"])]

    def for_each(self) -> AgentChange:
        return AgentChange(remove_skills=[self.skill_id])


def _extended(text: str | None, addition: str | None) -> str | None:
    if not addition or addition.strip() in (text or ""):
        return text
    return f"{text.rstrip()}\n\n{addition.strip()}" if text else addition.strip()
