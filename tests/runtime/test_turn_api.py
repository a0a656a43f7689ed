import asyncio

import pytest

from runtime.turns.hosted import MAX_ROUNDS
from tests.support.clients import at_once
from tests.support.dump import database_dump
from tests.support.model_server import calls, last_user_message, raw


def looks_up_then_answers(body):
    last = body["messages"][-1]
    return f"Found {last['content']}" if last["role"] == "tool" else calls(("find_order", {"id": 7}))


def test_a_turn_answers_and_is_booked_on_its_key(api, build):
    turn = build.say(build.agent(), "Hello")
    assert (turn["status"], turn["output_text"], turn["cost_eur"]) == (
        "completed",
        "You said: Hello",
        0.00015,
    )
    assert turn["usage"] == {"input_tokens": 50, "cached_input_tokens": 0, "output_tokens": 50}
    assert api.get(f"/responses/{turn['id']}") == turn
    [line] = api.list("/usage")
    assert (line["key_id"], line["kind"], line["cost_eur"]) == (api.key_id, "model_tokens", 0.00015)


def test_an_agent_with_nothing_to_say_gets_no_system_message(build, server):
    build.say(build.agent(), "Hello")
    assert server.requests[0].body["messages"] == [{"role": "user", "content": "Hello"}]


def test_a_thread_carries_tool_results_into_the_next_turn(api, build, server):
    agent = build.agent(looks_up_then_answers, tools=[build.tool("find_order", lambda request: request.body)])
    first = build.say(agent, "Where is it?")
    assert first["tool_calls"] == [{"name": "find_order", "arguments": {"id": 7}, "error": None}]
    build.say(agent, "And now?", thread_id=first["thread_id"])
    roles = [message["role"] for message in server.requests[3].body["messages"]]
    assert roles == ["user", "assistant", "tool", "assistant", "user"]
    thread = api.get(f"/threads/{first['thread_id']}")
    assert [turn["input"] for turn in thread["responses"]] == ["Where is it?", "And now?"]
    assert thread["turn_count"] == 2


def test_a_failing_tool_goes_back_to_the_model_and_is_recorded(api, build):
    agent = build.agent(looks_up_then_answers, tools=[build.tool("find_order", lambda _: raw(500, b"down"))])
    turn = build.say(agent, "Where is it?")
    assert "down" in turn["output_text"]
    assert "500" in turn["tool_calls"][0]["error"]
    assert api.get(f"/threads/{turn['thread_id']}")["outcome"] == "tool_error"


def test_tool_rounds_are_bounded(build, server):
    turn = build.say(build.agent(lambda _: calls(("nothing", {}))), "Go")
    assert turn["status"] == "failed"
    assert len(server.requests) == MAX_ROUNDS


def test_a_model_that_is_down_is_502(api, build):
    agent = build.agent(lambda _: raw(500))
    problem = api.post("/responses", {"agent_id": agent["id"], "input": "Hi"}, expect=502)
    assert problem["code"] == "upstream_failed"


def test_with_tracing_off_only_the_trace_is_missing(api, build):
    agent = build.agent()
    assert api.get(f"/responses/{build.say(agent, 'One')['id']}/trace")["messages"][0]["content"] == "One"
    api.patch("/organisation", {"tracing_enabled": False})
    turn = build.say(agent, "Two")
    api.get(f"/responses/{turn['id']}/trace", expect=404)
    assert api.get(f"/responses/{turn['id']}")["usage"]["output_tokens"] == 50


def test_nul_is_cleaned_and_its_spelling_is_kept(api, build):
    agent = build.agent(
        lambda body: "a\0b \\u0000" if len(body["messages"]) > 1 else calls(("x", {"k\0": "\0"}))
    )
    stored = api.get(f"/responses/{build.say(agent, 'Hi')['id']}")
    assert stored["output_text"] == "a\ufffdb \\u0000"
    assert stored["tool_calls"][0]["arguments"] == {"k\ufffd": "\ufffd"}
    assert api.get(f"/responses/{stored['id']}/trace")["messages"][-1]["content"] == "a\ufffdb \\u0000"


def test_threads_reads_only_the_keys_own_turns(api, build):
    turn = build.say(build.agent(), "Private")
    api.with_key(["threads"]).get(f"/responses/{turn['id']}", expect=404)
    api.with_key(["ingest"]).get(f"/responses/{turn['id']}", expect=403)
    api.with_key(["traces"], policy={"agents": ["other-*"]}).get(f"/responses/{turn['id']}", expect=404)
    assert api.with_key(["traces"]).get(f"/responses/{turn['id']}")["input"] == "Private"


def test_parallel_calls_cannot_all_slip_under_a_cap(api, build):
    model = build.model(input_price_eur=0, output_price_eur=1600, parameters={"max_tokens": 50})
    body = {"agent_id": build.agent(model=model)["id"], "input": "Hi"}
    capped = api.with_key(monthly_cost_cap_eur=0.1)
    statuses = at_once(10, lambda _: capped.send("POST", "/responses", body).status_code)
    assert sorted(statuses) == [201] + [429] * 9
    assert [line["cost_eur"] for line in api.list("/usage")] == [0.08]


def test_under_a_cap_a_model_needs_a_price_and_zero_is_one(api, build):
    capped = api.with_key(monthly_cost_cap_eur=1)
    unpriced = build.agent(model=build.model(input_price_eur=None))
    free = build.agent(model=build.model(input_price_eur=0, output_price_eur=0))
    assert (
        "no price"
        in capped.post("/responses", {"agent_id": unpriced["id"], "input": "Hi"}, expect=429)["detail"]
    )
    assert capped.post("/responses", {"agent_id": free["id"], "input": "Hi"})["cost_eur"] == 0
    assert build.say(unpriced, "Hi")["cost_eur"] is None


@pytest.mark.parametrize("earlier", [0, 1])
def test_a_turn_is_not_kept_of_a_person_who_is_erased_meanwhile(api, build, database, earlier):
    async def answer(body):
        if last_user_message(body) == "text-canary":
            await asyncio.to_thread(at_once, 1, lambda _: api.delete("/subjects/person-canary"))
        return "Noted"

    person, said = api.for_subject("person-canary"), {"agent_id": build.agent(answer)["id"], "input": "Hi"}
    thread_id = person.post("/responses", said)["thread_id"] if earlier else None
    person.post("/responses", said | {"input": "text-canary", "thread_id": thread_id}, expect=404)
    assert "canary" not in database_dump(database)
    assert len(api.list("/usage")) == earlier + 1
    assert person.post("/responses", said)["status"] == "completed"
