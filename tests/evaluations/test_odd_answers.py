"""What a judge or an agent may answer without costing a run its result."""

import json

import pytest

from runtime.turns.models import Response
from tests.support.forms import fill, made_id
from tests.support.instance import eventually
from tests.support.model_server import calls, raw
from tests.support.running import scenario, step, working

POLITE = {"kind": "polite_tone"}
HALF = "cut \ud83d"


def test_an_answer_too_long_for_the_judge_is_an_error_and_no_zero(build, suites):
    refusal = raw(400, {"error": {"code": "context_length_exceeded", "message": "The context is too long"}})
    judge = build.model(script=lambda _: refusal)
    run = suites.run(suites.make(build.agent(), scenario(step("One", POLITE)), judge_model=judge))
    [check] = run["results"][0]["checks"]
    assert (check["outcome"], check["score"], run["mean_score"]) == ("errored", None, None)
    assert "too long" in check["reason"] and run["status"] != "passed"


def test_a_judges_calls_never_become_traffic_to_be_judged(build, suites, server):
    agent = build.agent()
    suites.run(suites.make(agent, scenario(step("One", POLITE)), judge_model=build.model("judge")))
    assert [request.body["model"] for request in server.requests] == [agent["model"], "judge"]
    assert list(Response.objects.values_list("agent_id", "thread__origin")) == [(agent["id"], "run")]


@pytest.mark.parametrize("hosted", [True, False])
def test_a_run_is_cancelled_while_it_waits_out_a_429(api, build, suites, server, hosted):
    model = build.model(script=lambda _: raw(429, headers={"Retry-After": "100"}))
    endpoint = {"protocol": "openai", "url": server.url, "model": model}
    agent = api.post("/agents", {"name": "busy", **({"model": model} if hosted else {"endpoint": endpoint})})
    run = suites.start(suites.make(agent, scenario("One")))
    with working():  # It fails unless the worker ends well before the wait would.
        eventually(lambda: server.requests)
        api.post(f"{suites.path(run)}/cancel")
    assert (suites.read(run)["status"], len(server.requests)) == ("cancelled", 1)


def test_a_nul_in_a_run_loses_neither_the_step_nor_its_cost(api, build, suites):
    tools = [build.tool("find", lambda _: raw(200, b"a\0b"))]
    agent = build.agent(
        lambda body: body["messages"][-1]["content"] if body["messages"][1:] else calls(("find", {})),
        tools=tools,
    )
    run = suites.run(suites.make(agent, scenario("One")))
    assert (run["results"][0]["output_text"], run["cost_eur"]) == ("a\ufffdb", 0.0003)
    assert [line["cost_eur"] for line in api.list("/usage")] == [0.00015] * 2


def test_half_a_surrogate_pair_in_a_verdict_or_a_json_answer_is_mended(build, suites):
    judge = build.model(script=lambda _: json.dumps({"reason": HALF, "score": 1}))
    typed = {"kind": "valid_json", "schema": {"additionalProperties": {"type": "string"}}}
    agent = build.agent(lambda _: json.dumps({HALF: 1}))
    run = suites.run(suites.make(agent, scenario(step("One", POLITE, typed)), judge_model=judge))
    judged, shaped = run["results"][0]["checks"]
    assert (judged["outcome"], judged["reason"]) == ("passed", "cut \ufffd")
    assert shaped["outcome"] == "failed" and "cut \ufffd" in shaped["reason"]


def test_half_a_surrogate_pair_in_a_skill_or_a_form_is_mended(api, admin):
    skill_md = '---\nname: a\ndescription: "\\ud83d\\ude00 \\ud83d"\n---\nBody'
    assert api.post("/skills", {"name": "a", "skill_md": skill_md})["description"] == "😀 \ufffd"
    made = fill(admin, "tools/new", name="find", parameters=json.dumps({"title": HALF}))
    assert api.get(f"/tools/{made_id(made)}")["parameters"] == {"title": "cut \ufffd"}
