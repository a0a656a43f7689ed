"""The scenario that replays a conversation: the user's messages, and what its tools answered."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from django.utils.text import Truncator
from pydantic_core import from_json

from evaluations.suites.scenarios import MAX_CHECKS, MAX_MOCKED_TOOLS, MAX_MOCKS, MAX_STEPS
from improvements.analyses.gate import Excerpt
from improvements.pseudonymisation import Pseudonymiser
from runtime.llm.types import Message
from runtime.templatetags.chat import Bubble, bubbles
from runtime.tools.schemas import BUILT_IN
from runtime.turns.models import Response
from tenants.schemas import Json

MAX_TITLE = 80
MAX_ERROR = 2000


def scenario_of(excerpt: Excerpt, pseudonymiser: Pseudonymiser, mockable: Collection[str]) -> Json:
    messages, steps, start = excerpt.masked(pseudonymiser), [], 0
    for turn in excerpt.turns:
        said, start = messages[start : excerpt.ends[turn.id]], excerpt.ends[turn.id]
        text = "\n\n".join(m["content"] for m in said if m["role"] == "user" and m.get("content"))
        steps += [{"input": text, "checks": _checks(turn, pseudonymiser)}] if text.strip() else []
    title = Truncator(" ".join(str(steps[0]["input"]).split())).chars(MAX_TITLE) if steps else ""
    return {"title": title, "steps": steps[:MAX_STEPS], "tool_mocks": _mocks(messages, mockable)}


def _checks(turn: Response, pseudonymiser: Pseudonymiser) -> list[Json]:
    """What a turn that went well did is worth keeping. What a bad one should have done, a person must say."""
    used = [name for name in turn.tools_called if name not in BUILT_IN and pseudonymiser.tool(name) == name]
    kept = list(dict.fromkeys(used))[:MAX_CHECKS] if turn.outcome == "ok" else []
    return [{"kind": "must_use_tool", "expected": name} for name in kept]


def _mocks(messages: list[Message], mockable: Collection[str]) -> Json:
    """The real tools would not know the placeholders that stand for ids here."""
    mocks: dict[str, list[Json]] = defaultdict(list)
    for call in bubbles(messages):
        if call.role == "tool" and call.name in mockable and call.text is not None:
            mocks[call.name] += [mock] if (mock := _mock(call)) not in mocks[call.name] else []
    limited = list(mocks.items())[:MAX_MOCKED_TOOLS]
    return {name: answers[:MAX_MOCKS] for name, answers in limited}


def _mock(call: Bubble) -> Json:
    arguments, text = _read(call.arguments), call.text or ""
    answer = {"error": text.strip()[:MAX_ERROR] or "Failed"} if call.failed else {"result": text}
    return {"arguments": arguments if isinstance(arguments, dict) else None, **answer}


def _read(text: str) -> Any:
    try:
        return from_json(text, allow_inf_nan=False)
    except ValueError:
        return None
