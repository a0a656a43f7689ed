"""The tools of one hosted conversation: the agent's own, a scenario's mocks, and the built-in ones."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import to_json

from runtime.agents.blueprints import Blueprint
from runtime.placeholders import as_text
from runtime.ranking import rank
from runtime.tools import calling
from runtime.tools.calling import ToolResult, ToolSpec
from runtime.tools.failures import failure
from runtime.tools.matching import is_subset
from runtime.tools.schemas import LOAD_SKILL, REMEMBER, SEARCH_TOOLS
from tenants.schemas import Json

SEARCH_HITS = 5


def _built_in(tool: str, description: str, /, **properties: Json) -> ToolSpec:
    required = [name for name, rule in properties.items() if "default" not in rule]
    return ToolSpec(tool, description, {"type": "object", "properties": properties, "required": required})


_TEXT = {"type": "string"}
_LOAD_SKILL = _built_in(LOAD_SKILL, "Read a skill's full instructions before you use it.", name=_TEXT)
_SEARCH_TOOLS = _built_in(
    SEARCH_TOOLS, "Find tools by what they do. Those found can then be called.", query=_TEXT
)
_REMEMBER = _built_in(
    REMEMBER,
    "Keep a fact about this person, or the lesson of this conversation (an episode), for later.",
    text=_TEXT | {"minLength": 1, "maxLength": 10_000},
    kind=_TEXT | {"enum": ["fact", "episode"], "default": "fact"},
)


@dataclass
class Notes:
    """What the tools did in one turn, beyond their results."""

    searches: list[Json] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    remembered: list[Json] = field(default_factory=list)


@dataclass
class Toolbox:
    """`before_real_call` is awaited before anything that may have an effect outside Trialcore."""

    blueprint: Blueprint
    variables: Json
    mocks: dict[str, list[Json]]
    found: dict[str, None]
    may_remember: bool
    before_real_call: Callable[[], Awaitable[None]]

    def offered(self) -> dict[str, ToolSpec]:
        agent = self.blueprint
        tools = dict(agent.tools)
        if agent.tool_search:
            tools = {SEARCH_TOOLS: _SEARCH_TOOLS} | {
                name: tools[name] for name in self.found if name in tools
            }
        if agent.skills:
            tools[LOAD_SKILL] = _LOAD_SKILL
        if agent.memory_store:
            tools[REMEMBER] = _REMEMBER
        return tools

    def problem(self, name: str, arguments: Any, notes: Notes) -> str | None:
        if spec := self.offered().get(name):
            return calling.arguments_error(spec, arguments)
        if name in self.blueprint.tools:
            return f"Find the tool {name} with {SEARCH_TOOLS} first"
        notes.unknown.append(name)
        return f"There is no tool named {name}"

    def answer_locally(self, name: str, arguments: Any, notes: Notes) -> ToolResult | None:
        """None when only the real tool can answer."""
        if problem := self.problem(name, arguments, notes):
            return ToolResult.failed(problem)
        if name in self.mocks:
            return _mocked(name, self.mocks[name], arguments)
        built_in = {LOAD_SKILL: self._load_skill, SEARCH_TOOLS: self._search, REMEMBER: self._remember}
        return built_in[name](arguments, notes) if name in built_in else None

    async def call(self, name: str, arguments: Json) -> ToolResult:
        tools = self.blueprint.tools
        return await calling.call(tools[name], arguments, self.variables, tools.values())

    def _load_skill(self, arguments: Json, notes: Notes) -> ToolResult:
        skill = self.blueprint.skills.get(arguments["name"])
        return (
            ToolResult(skill.body) if skill else ToolResult.failed(f"There is no skill {arguments['name']}")
        )

    def _search(self, arguments: Json, notes: Notes) -> ToolResult:
        tools = list(self.blueprint.tools.values())
        ranked = rank(arguments["query"], [f"{tool.name} {tool.description}" for tool in tools], SEARCH_HITS)
        hits = {tools[index].name: tools[index].description for index in ranked}
        self.found |= dict.fromkeys(hits)
        notes.searches.append({"query": arguments["query"], "hits": list(hits)})
        listed = [{"name": name, "description": description} for name, description in hits.items()]
        return ToolResult(to_json({"tools": listed}).decode())

    def _remember(self, arguments: Json, notes: Notes) -> ToolResult:
        if not self.may_remember:
            return ToolResult.failed("This conversation is with nobody in particular, so nothing can be kept")
        notes.remembered.append({"text": arguments["text"], "kind": arguments.get("kind", "fact")})
        return ToolResult("Remembered.")


def _mocked(name: str, mocks: list[Json], arguments: Json) -> ToolResult:
    mock = next((mock for mock in mocks if is_subset(mock["arguments"] or {}, arguments)), None)
    if mock is None:
        return ToolResult.failed(f"No mock of {name} matches these arguments")
    if mock["error"]:
        return ToolResult.failed(mock["error"])
    content = "null" if mock["result"] is None else as_text(mock["result"])
    return ToolResult(content, failure(content))
