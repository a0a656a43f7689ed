import asyncio
from uuid import UUID

import pytest

from tests.support.asgi_server import closed_port_url
from tests.support.model_server import raw
from tests.support.running import scenario, step

MUST_FIND = {"kind": "must_use_tool", "expected": "find"}


@pytest.fixture
def external(build, server):
    def make(handler, **endpoint):
        url = server.route("/chat", handler)
        return build.agent(
            endpoint={"protocol": "http", "url": url, "request": {"q": "{{input}}"}, **endpoint}
        )

    return make


def ask(api, agent, **options):
    return api.post("/responses", {"agent_id": agent["id"], "input": "Hi"}, **options)


def test_the_openai_protocol_posts_the_conversation_so_far(build, server):
    agent = build.agent(endpoint={"protocol": "openai", "url": server.url}, instructions="Only a record")
    first = build.say(agent, "One")
    build.say(agent, "Two", thread_id=first["thread_id"])
    said = [message["content"] for message in server.requests[-1].body["messages"]]
    assert said == ["One", "You said: One", "Two"]
    assert (first["tool_calls"], first["cost_eur"], first["usage"]["output_tokens"]) == (None, None, 50)


def test_a_template_is_filled_with_json_values(build, server, external):
    request = {
        "q": "{{input}}",
        "all": "{{messages}}",
        "ids": ["{{thread_id}}", "{{thread_uuid}}"],
        "n": "{{n}}",
    }
    variables = {"properties": {"n": {"type": "integer"}}}
    url = server.origin + "/chat?q={{input}}"
    agent = external(lambda _: raw(200, b"Plain \0"), url=url, request=request, variables=variables)
    text = 'A "quote", a \\, a &b=c and\n{{n}}'
    turn = build.say(agent, text, variables={"n": 3})
    [sent] = server.requests
    assert (sent.body["q"], sent.query, sent.body["n"]) == (text, {"q": text}, 3)
    assert sent.body["all"] == [{"role": "user", "content": text}]
    assert (sent.body["ids"][0], UUID(sent.body["ids"][1]).version) == (turn["thread_id"], 5)
    assert turn["output_text"].startswith("Plain")


def test_every_scenario_and_repeat_has_a_thread_of_its_own(suites, server, external):
    agent = external(lambda _: "ok", request={"thread": "{{thread_uuid}}"})
    suites.run(suites.make(agent, scenario("a", "b"), scenario("c", "d")), repeats=2)
    threads = [request.body["thread"] for request in server.requests]
    assert sorted(map(threads.count, set(threads))) == [2] * 4
    assert len({request.headers["traceparent"] for request in server.requests}) == 8


@pytest.mark.parametrize(
    ("answer", "status", "attempts"),
    [
        (raw(429, headers={"Retry-After": "0.01"}), "completed", 2),
        (raw(429, headers={"Retry-After": "86400"}), "errored", 1),
        (raw(503), "errored", 1),
        (raw(408), "errored", 1),
        (raw(401), "errored", 1),
        (raw(307, headers={"Location": "/chat"}), "errored", 1),
        (raw(500), "failed", 1),
    ],
)
def test_a_call_is_repeated_only_when_it_surely_did_not_start(
    api, server, external, answer, status, attempts
):
    agent = external(lambda _: answer if len(server.requests) == 1 else "ok")
    ask(api, agent, expect=502 if status == "errored" else 201)
    assert ([turn["status"] for turn in api.list("/responses")], len(server.requests)) == ([status], attempts)


def test_a_call_that_breaks_off_or_takes_too_long_is_not_repeated(api, server, external, settings):
    async def broken():
        yield b"half"
        raise ConnectionResetError

    assert "broke" in ask(api, external(lambda _: raw(200, broken())), expect=502)["detail"]
    assert len(server.requests) == 1
    settings.MODEL_TIMEOUT = 2
    assert "timed out" in ask(api, external(lambda _: asyncio.sleep(30)))["reason"]
    assert len(server.requests) == 2


def test_an_agent_that_is_down_is_an_error_and_no_failure(api, external):
    assert "Could not connect" in ask(api, external(None, url=closed_port_url()), expect=502)["detail"]


@pytest.mark.parametrize(
    ("answer", "paths", "words"),
    [
        (raw(200, b"<html>"), {"answer_path": "a"}, "not JSON"),
        ({"b": "x"}, {"answer_path": "a"}, "nothing at answer_path"),
        ({"a": [{"n": "x"}]}, {"answer_path": "a[?n > `1`]"}, "different types"),
        ({"a": "x", "t": 3}, {"answer_path": "a", "tool_calls_path": "t"}, "no list of tool calls"),
        ({"a": "x"}, {"protocol": "openai"}, "not a chat completion"),
    ],
)
def test_an_unreadable_answer_fails_the_turn_and_says_why(api, external, answer, paths, words):
    turn = ask(api, external(lambda _: answer, **paths))
    assert turn["status"] == "failed"
    assert words in turn["reason"]
    assert api.get(f"/responses/{turn['id']}/trace")["details"]["exchange"]["request"]["body"]["q"] == "Hi"


@pytest.mark.parametrize(
    ("path", "status"), [("calls", "passed"), ("none", "failed"), ("misspelt", "errored"), (None, "errored")]
)
def test_a_tool_check_needs_reported_calls(suites, external, path, status):
    answer = {"text": "ok", "calls": [{"name": "find", "arguments": '{"id": 7}'}], "none": []}
    agent = external(lambda _: answer, answer_path="text", tool_calls_path=path)
    [result] = suites.run(suites.make(agent, scenario(step("Hi", MUST_FIND))))["results"]
    assert result["checks"][0]["outcome"] == status


def test_its_tools_cannot_be_mocked(api, suites, external):
    suite = suites.make(external(None), scenario("Hi", tool_mocks={"find": [{"result": "x"}]}))
    assert "mock" in api.post(f"/evaluations/{suite['id']}/runs", {}, expect=422)["detail"]


@pytest.mark.parametrize(
    ("fields", "endpoint", "field"),
    [
        ({"model": "any"}, {}, "model"),
        ({}, {"request": None}, "endpoint.request"),
        ({}, {"request": {"q": "{{imput}}"}}, "endpoint.request"),
        ({}, {"url": "https://{{input}}.example.com"}, "endpoint.url"),
        ({}, {"url": "https://user:secret@a.example.com"}, "endpoint.url"),
        ({}, {"headers": {"Host": "b"}}, "endpoint.headers"),
    ],
)
def test_an_endpoint_that_cannot_work_is_refused(api, fields, endpoint, field):
    endpoint = {"protocol": "http", "url": "https://a.example.com", "request": {}} | endpoint
    assert api.invalid("POST", "/agents", {"name": "a", "endpoint": endpoint, **fields}) == [field]


def test_an_agent_from_traffic_runs_once_it_has_an_endpoint(api, suites, server):
    api.post(
        "/conversations/import",
        '{"id": "1", "agent": "seen", "messages": [{"role": "user", "content": "Hi"}]}',
    )
    [agent] = api.list("/agents")
    suite = suites.make(agent, scenario("Hi"))
    assert "neither a model" in api.post(f"/evaluations/{suite['id']}/runs", {}, expect=422)["detail"]
    api.patch(f"/agents/{agent['id']}", {"endpoint": {"protocol": "openai", "url": server.url}})
    assert suites.run(suite)["status"] == "passed"
