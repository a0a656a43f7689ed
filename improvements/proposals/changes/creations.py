"""The kinds that make something new."""

from evaluations.suites.models import Suite
from evaluations.suites.schemas import Agents, Scenarios
from improvements.proposals.changes.base import ALL_LEVELS, Change, Words, Written, changes_nothing
from improvements.proposals.models import Proposal
from runtime.agents.models import Agent
from runtime.memory.models import Memory, MemoryStore
from runtime.memory.schemas import MemoryIn, MemoryText
from runtime.memory.services import memory_create
from runtime.skills.documents import skill_read
from runtime.skills.models import Skill
from runtime.skills.schemas import SkillIn, SkillName
from runtime.versions.services import versioned_create
from tenants.actors import Actor
from tenants.schemas import Description, LongText, Name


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
