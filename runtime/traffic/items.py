"""What frameworks store in place of a message, as the messages that it stands for."""

from collections.abc import Iterator

from runtime.placeholders import as_text
from runtime.traffic.messages import first, object_or_empty, objects
from tenants.schemas import Json

# Items of OpenAI's Responses API that hold nothing of the conversation.
_SILENT = {"reasoning", "mcp_list_tools", "mcp_approval_request", "mcp_approval_response"}
# Parts of the AI SDK's stored messages that are only there for the page.
_DECOR = ("step-start", "source", "data-")


def item_read(item: Json) -> list[Json]:
    if "role" not in item:
        return _typed(item)
    return list(_stored_answer(item)) if any(map(_is_for_the_page, objects(item.get("parts")))) else [item]


def _typed(item: Json) -> list[Json]:
    """LangChain's messages and the items of the Responses API have a `type` in place of a role."""
    kind = as_text(item.get("type"))
    if kind in _SILENT:
        return []
    if kind == "constructor":
        return [(fields := object_or_empty(item.get("kwargs"))) | {"role": fields.get("type")}]
    if kind.endswith("_call_output"):
        return [_result(item.get("call_id"), item.get("output"), None)]
    if kind in ("function_call", "custom_tool_call"):
        return [_call(item.get("call_id"), item.get("name"), first(item, "arguments", "input"))]
    if kind.endswith("_call"):
        return _run_by_the_provider(item, item.get("name") or kind.removesuffix("_call"))
    return [(object_or_empty(item.get("data")) or item) | {"role": item.get("type")}]


def _run_by_the_provider(item: Json, name: str) -> list[Json]:
    call_id, error = first(item, "call_id", "id"), item.get("error") or item.get("status") == "failed"
    made = _call(call_id, name, first(item, "arguments", "action", "queries"))
    # With a `call_id`, an item of its own holds the output.
    return [made] if "call_id" in item else [made, _result(call_id, first(item, "output", "results"), error)]


def _is_for_the_page(part: Json) -> bool:
    return _is_use(part) or as_text(part.get("type")).startswith(_DECOR)


def _is_use(part: Json) -> bool:
    return "toolInvocation" in part or ("toolCallId" in part and "state" in part)


def _stored_answer(item: Json) -> Iterator[Json]:
    """The AI SDK stores a whole turn as one message, in which one part holds both a call and its result."""
    said: list[Json] = []
    for part in objects(item["parts"]):
        if not _is_use(part):
            said += [] if _is_for_the_page(part) else [part]
            continue
        use = object_or_empty(part.get("toolInvocation")) or part
        name = use.get("toolName") or as_text(use.get("type")).removeprefix("tool-")
        yield _call(use.get("toolCallId"), name, first(use, "input", "args", "rawInput")) | {"parts": said}
        if use.get("state") in ("result", "output-available", "output-error"):
            error = use.get("errorText") or use["state"] == "output-error"
            yield _result(use.get("toolCallId"), first(use, "output", "result"), error)
        said = []
    if said:
        yield {"role": item["role"], "parts": said}


def _call(call_id: object, name: object, arguments: object) -> Json:
    return {"role": "assistant", "tool_calls": [{"id": call_id, "name": name, "arguments": arguments}]}


def _result(call_id: object, content: object, error: object) -> Json:
    reason = None if isinstance(error, bool) else error
    content = reason if content is None else content
    return {"role": "tool", "tool_call_id": call_id, "content": content, "is_error": bool(error)}
