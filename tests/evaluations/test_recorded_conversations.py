"""Tool checks against a server that replays what a real model and its tools once did."""

import json
from collections import defaultdict, deque
from itertools import chain

from tests.support.model_server import raw
from tests.support.recordings import DATA, airline_conversations, needs_data
from tests.support.running import scenario, step

pytestmark = needs_data


def calls_in(turn):
    return [call["function"] for message in turn for call in message.get("tool_calls") or []]


def replaying_agent(build, conversations):
    recordings = {turns[0][0]["content"]: list(chain(*turns)) for turns in conversations}
    results = defaultdict(deque)
    for messages in recordings.values():
        answers = (message["content"] for message in messages if message["role"] == "tool")
        for call, answer in zip(calls_in(messages), answers, strict=True):
            results[call["name"], json.dumps(json.loads(call["arguments"]))].append(answer)

    def model(body):
        said, recorded = body["messages"], recordings[body["messages"][0]["content"]]
        assert [m["role"] for m in said] == [m["role"] for m in recorded[: len(said)]]
        return raw(200, {"choices": [{"message": recorded[len(said)], "finish_reason": "stop"}]})

    def tool(request):
        return raw(200, results[request.path.rpartition("/")[2], json.dumps(request.body)].popleft().encode())

    declared = [
        each["function"] for each in json.loads((DATA / "tau-bench/tau-airline.tools.json").read_text())
    ]
    return build.agent(model, tools=[build.tool(handler=tool, **each) for each in declared]), results


def checks_and_outcomes(turn):
    """Checks that the recording passes, and near misses that it does not."""
    names = [call["name"] for call in calls_in(turn)]
    for name in ("get_user_details", "get_reservation_details", "book_reservation"):
        yield {"kind": "must_use_tool", "expected": name}, name in names
    for call in calls_in(turn)[:3]:
        arguments = json.loads(call["arguments"])
        yield {"kind": "must_use_tool", "expected": call["name"], "arguments": arguments}, True
        yield {"kind": "must_use_tool", "expected": call["name"], "arguments": arguments | {"x": 1}}, False
    if names:
        yield {"kind": "tool_order", "expected": names}, True
        yield {"kind": "tool_order", "expected": names[::-1]}, names == names[::-1]
        yield {"kind": "tool_order", "expected": [*names, names[-1]]}, False


def test_tool_checks_agree_with_the_recording(build, suites):
    conversations = airline_conversations(10)
    agent, unplayed = replaying_agent(build, conversations)
    scenarios = [
        scenario(
            *(step(turn[0]["content"], *(check for check, _ in checks_and_outcomes(turn))) for turn in turns)
        )
        for turns in conversations
    ]

    results = suites.run(suites.make(agent, *scenarios))["results"]

    turns = list(chain(*conversations))
    assert [result["output_text"] for result in results] == [turn[-1]["content"] for turn in turns]
    expected = [["passed" if passes else "failed" for _, passes in checks_and_outcomes(t)] for t in turns]
    assert [[check["outcome"] for check in result["checks"]] for result in results] == expected
    assert len(calls_in(chain(*turns))) > 50 and not any(unplayed.values())
