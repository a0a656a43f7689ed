"""From a turn's messages to its rows. Live turns, run steps and ingested traffic all come through here."""

from collections.abc import Collection, Sequence
from typing import Any

from django.db import connection
from pydantic_core import from_json

from runtime.llm.types import Message
from runtime.tools.failures import MAX_REASON, failure
from runtime.tools.schemas import LOAD_SKILL
from runtime.turns.handovers import hands_over
from runtime.turns.models import OUTCOMES, Response, Thread, Trace
from tenants.bulk import copy_in, unsaved
from tenants.schemas import Json

# The start of each trace id that we send to an external agent, so its spans are known on arrival.
OWN_TRACE_PREFIX = "7c07e5e1"
PREVIEW = 200
MAX_TOOL_NAME = 200  # A model can make up a name of any length, and names are indexed.

_INHERITED = ("organisation_id", "agent_id", "origin", "key_id", "subject_id", "run_id", "hidden")

_REFRESH = f"""
    UPDATE runtime_thread t SET
        turn_count = r.turn_count, updated_at = r.updated_at, outcome = (%(outcomes)s::text[])[r.worst],
        preview = (SELECT left(input, {PREVIEW}) FROM runtime_response
                   WHERE thread_id = t.id ORDER BY position LIMIT 1),
        tools = CASE WHEN r.called THEN ARRAY(
            SELECT DISTINCT unnest(tools_called) FROM runtime_response WHERE thread_id = t.id
        ) ELSE '{{}}' END
    FROM unnest(%(ids)s::text[]) AS wanted (id), LATERAL (
        SELECT count(*) AS turn_count, max(created_at) AS updated_at,
               bool_or(tools_called <> '{{}}') AS called,
               max(array_position(%(outcomes)s::text[], outcome::text)) AS worst
        FROM runtime_response WHERE thread_id = wanted.id
    ) r
    WHERE t.id = wanted.id AND r.turn_count > 0
"""


def response_build(thread: Thread, position: int, messages: list[Message], **fields: Any) -> Response:
    """An unsaved turn. Its text, tool calls and signals come from `messages`, unless `fields` name them."""
    if "tool_calls" not in fields:
        fields["tool_calls"] = tool_calls_in(messages)
    calls = fields["tool_calls"] or []
    for call in calls:
        call["name"] = call["name"][:MAX_TOOL_NAME]
    derived = {
        "input": next((m.get("content") or "" for m in messages if m["role"] == "user"), ""),
        "output_text": _answer(messages),
        "tools_called": [call["name"] for call in calls],
        "tools_failed": [call["name"] for call in calls if call["error"]],
        "skills_loaded": _skills(calls),
    }
    inherited = {name: getattr(thread, name) for name in _INHERITED}
    response = unsaved(Response, thread_id=thread.id, position=position, **inherited | derived | fields)
    response.outcome = outcome_of(response)
    return response


def outcome_of(response: Response) -> str:
    if response.status != "completed":
        return str(response.status)
    if response.rating == "down":
        return "thumbs_down"
    if any(map(hands_over, response.tools_called)):
        return "handed_over"
    return "tool_error" if response.tools_failed else "ok"


def tool_calls_in(messages: list[Message]) -> list[Json]:
    """Ids get reused, so a result belongs to the first unanswered call of its id in the latest round."""
    calls: list[Json] = []
    unanswered: dict[Any, list[Json]] = {}
    for message in messages:
        made: dict[Any, list[Json]] = {}
        for call in message.get("tool_calls") or []:
            calls.append({"name": call["function"]["name"], "arguments": arguments_of(call), "error": None})
            made.setdefault(call.get("id"), []).append(calls[-1])
        unanswered |= made
        if message["role"] == "tool" and (waiting := unanswered.get(message.get("tool_call_id"))):
            waiting.pop(0)["error"] = _error(message)
    return calls


def arguments_of(call: Json) -> Any:
    """Parsed, or the text as it came when that is not JSON."""
    text = call["function"].get("arguments") or "{}"
    try:
        return from_json(text, allow_inf_nan=False) if isinstance(text, str) else text
    except ValueError:
        return text


def turns_save(threads: Sequence[Thread], responses: Sequence[Response], traces: Sequence[Trace]) -> None:
    """Inside a transaction: insert new threads, turns and traces, and roll the turns up."""
    copy_in(threads)
    copy_in(responses)
    copy_in(traces)
    threads_refresh({response.thread_id for response in responses})


def turns_replace(responses: Sequence[Response], traces: Sequence[Trace]) -> None:
    """Inside a transaction: write turns over the stored ones with their ids."""
    for rows in filter(None, (responses, traces)):
        meta = rows[0]._meta
        columns = [field.name for field in meta.concrete_fields if not field.primary_key]
        meta.model._default_manager.bulk_create(
            rows, 200, update_conflicts=True, update_fields=columns, unique_fields=[meta.pk.name]
        )


def threads_refresh(thread_ids: Collection[str]) -> None:
    if thread_ids:
        with connection.cursor() as cursor:
            cursor.execute(_REFRESH, {"ids": sorted(thread_ids), "outcomes": list(OUTCOMES)})


def _answer(messages: list[Message]) -> str:
    said = (m["content"] for m in reversed(messages) if m["role"] == "assistant" and m.get("content"))
    return next(said, "")


def _error(result: Message) -> str | None:
    content = result.get("content") or ""
    return failure(content) or ((content[:MAX_REASON] or "Error") if result.get("is_error") else None)


def _skills(calls: list[Json]) -> list[str]:
    loads = (c["arguments"] for c in calls if c["name"] == LOAD_SKILL and not c["error"])
    return [str(load["name"]) for load in loads if isinstance(load, dict) and "name" in load]
