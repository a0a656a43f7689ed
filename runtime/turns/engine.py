"""The one engine behind live turns and run steps. It writes nothing: its caller saves each turn."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field

from django.utils import timezone

from runtime.agents.blueprints import Blueprint
from runtime.catalogue.calls import Caller
from runtime.llm.types import Message, ModelError
from runtime.memory.models import Memory
from runtime.prompts.binding import bind
from runtime.turns.external import External
from runtime.turns.hosted import Hosted
from runtime.turns.models import Response, Thread, Trace
from runtime.turns.records import response_build
from runtime.turns.toolbox import Toolbox
from runtime.turns.work import Turn, TurnFailed, Work
from tenants.bulk import unsaved
from tenants.errors import Refusal, UpstreamFailed
from tenants.schemas import Json

# Stored turns in order, each with its messages where a trace kept them.
Stored = list[tuple[Response, list[Message] | None]]


def stored_turns(thread_ids: Collection[str]) -> dict[str, Stored]:
    traces = dict(
        Trace.objects.filter(response__thread__in=thread_ids).values_list("response_id", "messages")
    )
    stored: dict[str, Stored] = {thread_id: [] for thread_id in thread_ids}
    for response in Response.objects.filter(thread__in=thread_ids).order_by("position", "id"):
        stored[response.thread_id].append((response, traces.get(response.id)))
    return stored


def messages_of(response: Response, kept: list[Message] | None) -> list[Message]:
    said = [("user", response.input), ("assistant", response.output_text)]
    return kept or [{"role": role, "content": text} for role, text in said if text]


async def _go_ahead() -> None:
    """A live turn is never replayed, so nothing need be noted before a real call."""


@dataclass
class Setting:
    """What stays the same through a conversation."""

    variables: Json = field(default_factory=dict)
    tool_variables: Json = field(default_factory=dict, repr=False)
    tool_mocks: dict[str, list[Json]] = field(default_factory=dict)
    before_real_call: Callable[[], Awaitable[None]] = _go_ahead


class Conversation:
    """Raises `Invalid` when made with variables that the agent cannot take."""

    def __init__(self, blueprint: Blueprint, caller: Caller, thread: Thread, setting: Setting) -> None:
        self.blueprint, self.thread = blueprint, thread
        self.history: list[Message] = []
        self.position = 0
        self._values = bind(blueprint.variables, setting.variables)
        self._found: dict[str, None] = {}
        self._agent = self._agent_for(caller, setting)

    def recount(self, earlier: Stored) -> None:
        for response, messages in earlier:
            self._note(response, messages_of(response, messages))

    async def turn(self, text: str) -> Turn:
        work, began = Work([{"role": "user", "content": text}]), timezone.now()
        refusal = await self._attempt(work)
        fields = work.totals() | work.fields | {"agent_version": self.blueprint.version, "created_at": began}
        response = response_build(self.thread, self.position, work.messages, **fields)
        self._note(response, work.messages)
        trace = unsaved(
            Trace, response_id=response.id, system=work.system, messages=work.messages, details=work.details
        )
        return Turn(response, trace, [self._memory(record) for record in work.remembered], refusal)

    async def _attempt(self, work: Work) -> Refusal | None:
        try:
            await self._agent.answer(work, self.history, self._values)
            self._hold_to_live_checks(work)
        except TurnFailed as error:
            work.fields |= {"status": "failed", "reason": str(error), "output_text": ""}
        except (ModelError, Refusal) as error:
            refusal = error if isinstance(error, Refusal) else UpstreamFailed(error.reason)
            work.fields |= {"status": "errored", "reason": refusal.detail, "output_text": ""}
            return refusal
        return None

    def _hold_to_live_checks(self, work: Work) -> None:
        answer = work.messages[-1].get("content") or ""
        for number, check in enumerate(self.blueprint.live_checks, 1):
            if check.hit(answer) is not None:
                work.messages.pop()
                work.details["withheld"] = answer
                raise TurnFailed(f"Live check {number} withheld the answer.")

    def _note(self, response: Response, messages: list[Message]) -> None:
        self.position = response.position + 1
        if response.status != "errored":
            self.history = self.history + messages
            self._found |= dict.fromkeys(response.tools_found or ())

    def _memory(self, record: Json) -> Memory:
        owner = {name: getattr(self.thread, name) for name in ("organisation_id", "agent_id", "subject_id")}
        return Memory(store_id=self.blueprint.memory_store, **owner, **record)

    def _agent_for(self, caller: Caller, setting: Setting) -> Hosted | External:
        agent, thread = self.blueprint, self.thread
        if agent.endpoint:
            return External(
                agent.endpoint, agent.credentials, thread.id, setting.before_real_call, caller.check
            )
        # One stranger's words must not become everyone's memory. A run keeps none, so it may always try.
        may_remember = bool(thread.subject_id or thread.run_id)
        toolbox = Toolbox(
            agent,
            setting.tool_variables,
            setting.tool_mocks,
            self._found,
            may_remember,
            setting.before_real_call,
        )
        return Hosted(agent, caller, toolbox, thread.subject_id)
