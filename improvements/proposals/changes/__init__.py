"""What each kind of proposal changes. It writes through the target's own service, as the caller."""

from improvements.proposals.changes.base import Change
from improvements.proposals.changes.creations import (
    ConnectorRequest,
    NewAgent,
    NewSkill,
    NewSuite,
    SharedFact,
)
from improvements.proposals.changes.revisions import (
    AgentChange,
    AgentTrim,
    PromptChange,
    ScenariosAddition,
    SkillRetirement,
    SkillRewrite,
)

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
