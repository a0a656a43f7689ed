"""Sending traffic in."""

import json

from tests.support.spans import export


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def tool_use(name, result, call_id="c1", **flags):
    call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": '{"order": 7}'}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call_id, "content": result, **flags},
    ]


def line(id="c-1", *messages, agent="support", **fields):
    return {"id": id, "agent": agent, "messages": messages or [user("Hello"), assistant("Hi")], **fields}


def jsonl(*lines):
    return b"\n".join(each if isinstance(each, bytes) else json.dumps(each).encode() for each in lines)


def load(api, *lines, **options):
    return api.post("/conversations/import", jsonl(*lines), **options)


def send_spans(api, spans, **options):
    return api.post("/otlp/v1/traces", export(spans), **options)


def only_thread(api):
    (thread,) = api.list("/threads")
    return api.get(f"/threads/{thread['id']}")
