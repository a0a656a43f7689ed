"""What an agent can do, as a model is told."""

from improvements.analyses.gate import Authored, Undeclared
from improvements.analyses.window import Window
from runtime.agents.models import Agent
from runtime.tools.models import Tool
from runtime.tools.schemas import BUILT_IN

MAX_TOOLS = 200


def tool_names(window: Window, agent: Agent) -> list[str]:
    """An agent that runs elsewhere need not record its tools, so those that it was seen to call count too."""
    seen = [] if agent.content["model"] else sorted(window.use(agent).tools)
    return [name for name in dict.fromkeys([*agent.content["tools"], *seen]) if name not in BUILT_IN]


def hides_its_calls(window: Window, agent: Agent) -> bool:
    """An endpoint need not report tool calls, and then their absence says nothing."""
    return bool(agent.content["endpoint"]) and not window.use(agent).tools


def tools_shown(
    window: Window, names: list[str], fields: tuple[str, ...] = ("description",)
) -> list[Authored | Undeclared]:
    wanted = names[:MAX_TOOLS]
    declared = {tool.name: tool for tool in Tool.visible_to(window.actor).filter(name__in=wanted)}
    return [Authored(declared[name], fields) if name in declared else Undeclared(name) for name in wanted]
