"""The operations of one trace, put together as one turn."""

from collections.abc import Iterable
from dataclasses import dataclass

from runtime.llm.types import Message, Usage
from runtime.traffic.operations import AGENT, MODEL, OTHER, TOOL, Operation
from runtime.traffic.tree import Tree
from tenants.schemas import Json

UNNAMED_AGENT = "unknown_service"


@dataclass(frozen=True, slots=True)
class TracedTurn:
    """`usage` has each model call's model and tokens, as far as its span gave them."""

    agent: str
    thread: str | None
    subject: str | None
    start: int
    end: int
    error: str | None
    system: str | None
    messages: list[Message]
    model: str | None
    usage: list[tuple[str | None, Usage | None]]


def turn_assemble(operations: Iterable[Operation]) -> TracedTurn | None:
    """None while the trace shows no agent at work, as when it holds only HTTP or embedding spans."""
    tree = Tree(operations)
    own = tree.own()
    work = [item for item in own if item.kind != OTHER]
    if not work:
        return None
    calls = tree.model_calls(own)
    outer = _outer(tree, calls, work)
    return TracedTurn(
        agent=_named(own, "agent") or _named(work, "service") or UNNAMED_AGENT,
        thread=_named(own, "thread") or _named(tree.walk, "thread"),
        subject=_named(tree.walk, "subject"),
        start=work[0].start,
        end=max(item.end for item in work),
        error=next((item.error for item in outer[:1] + calls[-1:] if item.error is not None), None),
        system=_system(calls),
        messages=_exchange(outer, calls, [item for item in own if item.kind == TOOL]),
        model=_named(calls[::-1], "model"),
        usage=[(item.model, _usage(item)) for item in tree.counted()] + [(None, None)] * tree.uncounted(),
    )


def _named(operations: list[Operation], field: str) -> str | None:
    return next(filter(None, (getattr(item, field) for item in operations)), None)


def _outer(tree: Tree, calls: list[Operation], work: list[Operation]) -> list[Operation]:
    """The agents and chains around the first model call, outermost first."""
    if not calls:
        return [item for item in work if item.kind == AGENT][:1]
    return [item for item in tree.ancestors(calls[0]) if item.kind in (AGENT, MODEL)][::-1]


def _usage(item: Operation) -> Usage | None:
    """A call that failed may have had no output. Of any other, a count that is left out is unknown."""
    if item.input_tokens is None or (item.output_tokens is None and item.error is None):
        return None
    cached, whole = item.cached_input_tokens or 0, item.input_tokens
    # More cached than input tokens means that the span followed Anthropic, which counts them apart.
    return Usage(whole + cached if cached > whole else whole, item.output_tokens or 0, cached)


def _system(calls: list[Operation]) -> str | None:
    messages = calls[0].input if calls else []
    return "\n\n".join(message["content"] for message in messages if message["role"] == "system") or None


def _exchange(outer: list[Operation], calls: list[Operation], tools: list[Operation]) -> list[Message]:
    unclaimed = _Unclaimed(tools)
    timeline = []
    for call, following in zip(calls, [*calls[1:], None], strict=False):
        seen = _results_seen(following)
        requests = [request for message in call.output for request in message.get("tool_calls", ())]
        results = [_result(request, unclaimed.claim(request), seen) for request in requests]
        replies = [message for message in call.output if message["role"] != "user"]
        timeline.append((call.start, replies + [message for message in results if message]))
    timeline += [(tool.start, _unrequested(tool)) for tool in unclaimed.rest()]
    messages = [message for _, group in sorted(timeline, key=lambda entry: entry[0]) for message in group]
    return [{"role": "user", "content": _question(outer, calls)}, *messages, *_conclusion(outer, messages)]


def _question(outer: list[Operation], calls: list[Operation]) -> str:
    """A chain knows what the person typed; its model may only see that inside a filled-in template."""
    prompted = next(filter(None, map(_last_user_text, calls)), "")
    typed = (text for text in map(_last_user_text, outer) if text and (not prompted or text in prompted))
    return next(typed, prompted)


def _last_user_text(operation: Operation) -> str:
    return next((item["content"] for item in reversed(operation.input) if item["role"] == "user"), "")


def _conclusion(outer: list[Operation], messages: list[Message]) -> list[Message]:
    """The agent's own output, when no model call ended the turn with text."""
    if not outer or (messages and messages[-1]["role"] == "assistant" and messages[-1]["content"]):
        return []
    answers = [item for item in outer[0].output if item["role"] == "assistant" and item["content"]]
    return [{"role": "assistant", "content": item["content"]} for item in answers[-1:]]


def _results_seen(call: Operation | None) -> dict[str, Message]:
    return {item["tool_call_id"]: item for item in call.input if item["role"] == "tool"} if call else {}


def _result(request: Json, tool: Operation | None, seen: dict[str, Message]) -> Message | None:
    """The result as the model saw it, if the next call shows that. Either report can mark it failed."""
    reports = [seen[request["id"]]] if request["id"] in seen else []
    reports += [_reported(tool)] if tool else []
    if not reports:
        return None
    return reports[0] | {"tool_call_id": request["id"], "is_error": any(item["is_error"] for item in reports)}


def _reported(tool: Operation) -> Message:
    (message,) = tool.output
    if tool.error is None:
        return message
    return message | {"content": message["content"] or tool.error, "is_error": True}


def _request(tool: Operation) -> Json:
    return tool.input[0]["tool_calls"][0]


def _unrequested(tool: Operation) -> list[Message]:
    request = _request(tool) | {"id": _request(tool)["id"] or tool.id}
    return [tool.input[0] | {"tool_calls": [request]}, _reported(tool) | {"tool_call_id": request["id"]}]


class _Unclaimed:
    """Tool spans waiting for the model call that asked for them. Many spans carry no call id."""

    def __init__(self, tools: list[Operation]) -> None:
        self.by_name: dict[str, list[Operation]] = {}
        for tool in tools:
            self.by_name.setdefault(_request(tool)["function"]["name"], []).append(tool)

    def claim(self, request: Json) -> Operation | None:
        name = request["function"]["name"]
        waiting = self.by_name.get(name, [])
        unnumbered = request["id"] == name
        for wanted in (request["id"], ""):
            for index, tool in enumerate(waiting):
                if unnumbered or _request(tool)["id"] == wanted:
                    return waiting.pop(index)
        return None

    def rest(self) -> list[Operation]:
        return [tool for waiting in self.by_name.values() for tool in waiting]
