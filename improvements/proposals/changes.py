"""What each kind of proposal changes. It writes through the target's own service, as the caller."""

from typing import Annotated, ClassVar, Self

from django.db.models import Q
from django.utils.translation import gettext as _
from pydantic import Field, StringConstraints, model_validator

from evaluations.suites.models import Suite
from evaluations.suites.schemas import Agents, Scenarios
from improvements.proposals.models import Proposal
from runtime.agents.models import Agent
from runtime.memory.models import Memory, MemoryStore
from runtime.memory.schemas import MemoryIn, MemoryText
from runtime.memory.services import memory_create
from runtime.prompts.models import Prompt
from runtime.skills.documents import skill_read
from runtime.skills.models import Skill
from runtime.skills.schemas import SkillIn, SkillName
from runtime.versions.drafts import draft_publish
from runtime.versions.merge import same
from runtime.versions.models import DRAFT, Version, Versioned
from runtime.versions.services import version_write, versioned_create
from tenants.actors import Actor
from tenants.errors import Invalid
from tenants.schemas import Description, Json, LongText, Name, Ref, Schema, field_error

ALL_LEVELS = ("propose", "draft", "publish")
Words = Annotated[LongText, StringConstraints(min_length=1)]
Written = Version | Memory


def changes_nothing() -> Invalid:
    return Invalid("change", _("This change would change nothing."))


class Change(Schema):
    """`replacing` names the fields that only hold for the target's version that was read."""

    kind: ClassVar[str]
    capabilities: ClassVar[tuple[str, ...]]
    levels: ClassVar[tuple[str, ...]] = ("propose",)
    replacing: ClassVar[tuple[str, ...]] = ()
    takes_effect: ClassVar[bool] = False  # It writes no draft, so an operator must be an administrator.

    @classmethod
    def replaces(cls, change: Json | None) -> bool:
        return any((change or {}).get(name) is not None for name in cls.replacing)

    def write(self, actor: Actor, proposal: Proposal) -> list[Written]:
        raise NotImplementedError


class Revision(Change):
    """A new version of the proposal's target."""

    target: ClassVar[type[Versioned]]

    def edit(self, actor: Actor, content: Json) -> Json:
        raise NotImplementedError

    def write(self, actor: Actor, proposal: Proposal) -> list[Written]:
        return [self.draft(actor, self.target.find(actor, proposal.target_id), proposal.id)]

    def draft(self, actor: Actor, row: Versioned, proposal_id: str) -> Version:
        if same(self.edit(actor, row.content), row.content):
            raise changes_nothing()
        return version_write(actor, row, lambda content: self.edit(actor, content), proposal_id=proposal_id)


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


class NewAgent(Change):
    kind, capabilities, levels = "agent_create", ("agents",), ALL_LEVELS

    name: Name
    purpose: Description | None = None
    instructions: LongText | None = None
    model: Name
    tools: list[Name] = []

    def write(self, actor: Actor, proposal: Proposal) -> list[Written]:
        return [versioned_create(actor, Agent, self.document(), proposal_id=proposal.id)]


class NewSkill(Change):
    kind, capabilities, levels = "skill_create", ("skills",), ALL_LEVELS

    skill_md: Words
    name: SkillName | None = None

    def write(self, actor: Actor, proposal: Proposal) -> list[Written]:
        skill = SkillIn.parse(
            {"name": self.name or skill_read(self.skill_md).name, "skill_md": self.skill_md}
        )
        return [versioned_create(actor, Skill, skill.document(), proposal_id=proposal.id)]


class NewSuite(Change):
    kind, capabilities = "evaluation_create", ("evaluations", "agents")

    name: Name
    agents: Agents
    scenarios: Scenarios
    judge_model: Name | None = None

    def write(self, actor: Actor, proposal: Proposal) -> list[Written]:
        return [versioned_create(actor, Suite, self.document(), proposal_id=proposal.id)]


class SharedFact(Change):
    kind, capabilities, levels = "memory_shared_fact", ("memory",), ("propose", "publish")
    takes_effect = True

    text: MemoryText

    def write(self, actor: Actor, proposal: Proposal) -> list[Written]:
        if Memory.objects.filter(store_id=proposal.target_id, subject_id=None, text=self.text).exists():
            raise changes_nothing()
        store = MemoryStore.find(actor, proposal.target_id)
        return [memory_create(actor, MemoryIn(store_id=store.id, text=self.text))]


class ConnectorRequest(Change):
    """Somebody builds it, and then marks the proposal applied."""

    kind, capabilities = "connector_request", ()

    description: Words


KINDS: dict[str, type[Change]] = {
    change.kind: change
    for change in (
        AgentChange,
        PromptChange,
        NewAgent,
        SkillRewrite,
        NewSkill,
        SharedFact,
        ConnectorRequest,
        SkillRetirement,
        NewSuite,
        ScenariosAddition,
        AgentTrim,
    )
}


def skills_named(actor: Actor, names: list[str]) -> list[Skill]:
    """Those that exist, found by name or id, also when they are only a draft."""
    skills = Skill.objects.filter(organisation=actor.organisation, deleted_at=None)
    return list(skills.filter(Q(name__in=names) | Q(id__in=names)).order_by("id")) if names else []


def _extended(text: str | None, addition: str | None) -> str | None:
    if not addition or addition.strip() in (text or ""):
        return text
    return f"{text.rstrip()}\n\n{addition.strip()}" if text else addition.strip()
