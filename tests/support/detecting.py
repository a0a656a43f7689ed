"""Traffic with a known problem in it, and an analysis model that answers by script."""

import itertools
import json

from tests.support.model_server import last_user_message, raw
from tests.support.recordings import DATA
from tests.support.traffic import assistant, line, load, user

_numbers = itertools.count(1)

BAD_REPLIES = {
    "prose": "Sure! Here is what I would do.",
    "another shape": '{"kind": "agent_create", "target_id": "agt_1", "apply_level": "publish"}',
    "refused": raw(400, {"error": {"message": "No."}}),
}


def call(name, result="fine", /, **arguments):
    made = {"id": "c1", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [made]},
        {"role": "tool", "tool_call_id": "c1", "content": result},
    ]


def turn(text, *calls):
    return [user(text), *(message for each in calls for message in each), assistant("There you are.")]


def talk(text, *calls, then=(), **fields):
    """A conversation of one turn, and `then` any later ones."""
    return line(f"talk-{next(_numbers)}", *turn(text, *calls), *(m for each in then for m in each), **fields)


def plant(api, times, text, *calls, **fields):
    """That many conversations. Where there are several texts, they take turns."""
    texts = itertools.cycle([text] if isinstance(text, str) else text)
    assert load(api, *(talk(next(texts), *calls, **fields) for _ in range(times)))["imported"] == times


def load_recorded(api, *paths):
    for path in paths:
        assert load(api, (DATA / f"{path}.jsonl").read_bytes())["errors"] == []


def shown(body):
    """The data of one question."""
    return json.loads(last_user_message(body))


def answering(**replies):
    """A question gets the reply named after a field of its schema: JSON, or a function of its data."""

    def script(body):
        fields = body["response_format"]["json_schema"]["schema"]["properties"]
        reply = next(reply for name, reply in replies.items() if name in fields)
        return json.dumps(reply(shown(body)) if callable(reply) else reply)

    return script


def questions(server):
    return [request.body for request in server.requests if "response_format" in (request.body or {})]


def counts(analysis, check):
    """A check's named counts, without those that every check has."""
    usual = ("outcome", "written", "auto_applied", "auto_apply_refused")
    assert analysis["checks"][check]["outcome"] == "completed"
    return {name: count for name, count in analysis["checks"][check].items() if name not in usual}


def apply(api, proposal):
    return api.post(f"/improvements/proposals/{proposal['id']}/apply", expect=201)


def labelling(label_of):
    """A reply for `answering(labels=…)`. `label_of` gets an item as JSON text."""

    def reply(data):
        return {"labels": [{"number": i["number"], "label": label_of(json.dumps(i))} for i in data["items"]]}

    return reply


def scenarios(*inputs, tool=None, result="fine"):
    """A reply for `answering(scenarios=…)`."""
    results = [{"tool": tool, "result": result}] if tool else []
    steps = ({"input": text, "expectation": "The answer helps.", "tool": tool} for text in inputs)
    return {"scenarios": [{"title": "A case", "steps": [step], "tool_results": results} for step in steps]}


def skill_add(api, name, body="1. Ask for the order."):
    text = f"---\nname: {name}\ndescription: How to handle {name}\nowner: support\n---\n{body}"
    return api.post("/skills", {"name": name, "skill_md": text})


def remember(api, store, *texts, kind="fact", first=0):
    """Each text for another person."""
    for number, text in enumerate(texts, first):
        api.post(
            "/memory", {"store_id": store["id"], "kind": kind, "text": text, "subject_id": f"p-{number}"}
        )


def publish(admin, path, number):
    admin.post(f"{path}/versions/{number}/publish")
