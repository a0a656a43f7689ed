import asyncio
import threading

import pytest

from tests.support.instance import eventually
from tests.support.model_server import VERDICT, calls, last_user_message, raw
from tests.support.running import contains, scenario, step, working

POLITE = {"kind": "polite_tone"}


def statuses(run):
    return [result["status"] for result in run["results"]]


class Gate:
    """Holds a scripted answer until the test opens it."""

    def __init__(self):
        self.reached, self.opened = threading.Event(), threading.Event()

    async def hold(self, answer):
        self.reached.set()
        await asyncio.to_thread(self.opened.wait, 30)
        return answer


def test_a_run_goes_from_queued_to_a_verdict(api, build, suites):
    steps = [step("one", contains("one"), POLITE), step("two", contains("three")), "three"]
    suite = suites.make(build.agent(), scenario(*steps), judge_model=build.model())
    queued = suites.start(suite)
    assert (queued["status"], queued["score"], queued["cost_eur"], queued["total_steps"]) == (
        "queued",
        None,
        None,
        3,
    )
    run = suites.finish(queued)
    assert (run["status"], statuses(run)) == ("failed", ["passed", "failed", "passed"])
    assert (run["score"], run["mean_score"], run["cost_eur"]) == (
        pytest.approx(2 / 3),
        pytest.approx(2 / 3),
        0.0006,
    )
    thread = api.get(f"/threads/{run['thread_ids'][suite['scenarios'][0]['id']]}")
    assert [turn["id"] for turn in thread["responses"]] == [
        result["response_id"] for result in run["results"]
    ]
    assert "results" not in api.get(f"{suites.path(run)}?results=false")


def test_only_optional_misses_are_warnings(build, suites):
    suite = suites.make(build.agent(), scenario(step("one", contains("two", required=False))))
    assert suites.run(suite)["status"] == "warnings"


def test_no_history_leaks_between_scenarios_or_repeats(build, suites, server):
    run = suites.run(suites.make(build.agent(), scenario("My code is 4711"), scenario("My code?")), repeats=2)
    assert [len(request.body["messages"]) for request in server.requests] == [1] * 4
    assert len({result["thread_id"] for result in run["results"]}) == 4
    assert run["pass_k"] == {"1": 1, "2": 1}


def test_a_model_that_goes_down_errors_the_rest_and_loses_no_finished_step(build, suites):
    agent = build.agent(lambda body: "fine" if last_user_message(body) == "one" else raw(503))
    run = suites.run(suites.make(agent, scenario("one", "two", "three", "four")))
    assert (run["status"], statuses(run), run["score"]) == ("errored", ["passed"] + ["errored"] * 3, 0.25)
    assert "503" in run["reason"]


def test_a_real_failure_outweighs_an_errored_step(build, suites):
    agent = build.agent(lambda body: "fine" if last_user_message(body) == "one" else raw(200, b"<html>"))
    run = suites.run(suites.make(agent, scenario(step("one", contains("x"))), scenario("two")))
    assert (run["status"], statuses(run)) == ("failed", ["failed", "errored"])


@pytest.mark.parametrize("reply", [raw(500), "{}", '{"score": 7, "reason": "x"}'])
def test_a_broken_judge_is_never_a_pass(build, suites, reply):
    suite = suites.make(
        build.agent(), scenario(step("one", POLITE)), judge_model=build.model(script=lambda _: reply)
    )
    run = suites.run(suite)
    assert (run["status"], run["undecided_steps"], run["mean_score"]) == ("failed", 1, None)
    assert run["results"][0]["checks"][0]["outcome"] == "errored"


def test_an_exhausted_quota_stops_the_run_without_more_calls(build, suites, server):
    agent = build.agent(lambda _: raw(429, {"error": {"type": "insufficient_quota", "message": "No credit"}}))
    run = suites.run(suites.make(agent, *[scenario("one")] * 5, concurrency=1))
    assert (run["status"], run["errored_steps"], len(server.requests)) == ("errored", 5, 1)
    assert "No credit" in run["reason"]


def test_judging_overlaps_the_next_turn_and_progress_shows_meanwhile(build, suites, server):
    gate = Gate()
    judge = build.model(
        script=lambda body: gate.hold(VERDICT) if "two" in last_user_message(body) else VERDICT
    )
    run = suites.start(
        suites.make(build.agent(), scenario("one", step("two", POLITE), "three"), judge_model=judge)
    )
    with working():
        eventually(lambda: len(server.requests) == 4 and suites.read(run)["completed_steps"] == 1)
        assert (suites.read(run)["status"], suites.read(run)["score"]) == ("running", 1)
        gate.opened.set()
    assert statuses(suites.read(run)) == ["passed"] * 3


def test_a_queued_run_is_cancelled_at_once_and_a_finished_one_is_409(api, build, suites, server):
    run = suites.start(suites.make(build.agent(), scenario("one")))
    assert api.post(f"{suites.path(run)}/cancel")["status"] == "cancelled"
    assert (suites.finish(run)["results"], server.requests) == ([], [])
    api.post(f"{suites.path(run)}/cancel", expect=409)


def test_cancelling_saves_nothing_in_flight_but_books_its_cost(api, build, suites):
    gate = Gate()
    agent = build.agent(lambda body: gate.hold("late") if last_user_message(body) == "two" else "fine")
    run = suites.start(suites.make(agent, scenario("one", "two")))
    with working():
        eventually(lambda: gate.reached.is_set() and suites.read(run)["completed_steps"] == 1)
        api.post(f"{suites.path(run)}/cancel")
        gate.opened.set()
    run = suites.read(run)
    assert (run["status"], statuses(run), run["cost_eur"]) == ("cancelled", ["passed"], 0.0003)
    assert len(api.list("/responses")) == 1


def test_a_key_that_is_revoked_midway_errors_the_remaining_steps(api, build, suites):
    async def slowly(body):
        await asyncio.sleep(0.1)
        return "fine"

    key = api.with_key()
    run = suites.start(suites.make(build.agent(slowly), scenario(*["hello"] * 32), run_as_key_id=key.key_id))
    with working():
        eventually(lambda: suites.read(run)["completed_steps"])
        api.delete(f"/keys/{key.key_id}")
    run = suites.read(run)
    assert (run["status"], run["completed_steps"]) == ("errored", 32)
    assert "key" in run["reason"] and run["passed_steps"] > 0


def test_a_run_never_spends_past_its_cap(api, build, suites):
    model = build.model(input_price_eur=0, output_price_eur=200, parameters={"max_tokens": 50})
    key = api.with_key(monthly_cost_cap_eur=0.055)
    run = suites.run(
        suites.make(build.agent(model=model), *[scenario("a", "b")] * 8, run_as_key_id=key.key_id)
    )
    assert (run["status"], run["passed_steps"], run["cost_eur"]) == ("errored", 5, 0.05)
    assert "cap" in run["reason"]


def test_a_mocked_tool_is_never_really_called(build, suites):
    really = []
    tool = build.tool("refund", really.append)

    def script(body):
        last = body["messages"][-1]
        return last["content"] if last["role"] == "tool" else calls((tool, {"order": last["content"]}))

    mocks = {tool: [{"arguments": {"order": "A"}, "result": {"refunded": True}}]}
    steps = step("A", contains('"refunded"')), step("B", contains("No mock"))
    assert (
        suites.run(suites.make(build.agent(script, tools=[tool]), scenario(*steps, tool_mocks=mocks)))[
            "score"
        ]
        == 1
    )
    assert really == []


def test_concurrency_holds_across_the_runs_of_a_suite(build, suites):
    busy, peaks = [], []

    async def script(body):
        busy.append(1)
        peaks.append(len(busy))
        await asyncio.sleep(0.01)
        busy.pop()
        return "fine"

    suite = suites.make(build.agent(script), *[scenario("one")] * 6, concurrency=2)
    first, second = suites.start(suite), suites.start(suite)
    assert (suites.finish(first)["status"], suites.read(second)["status"], max(peaks)) == (
        "passed",
        "passed",
        2,
    )


def test_retry_replays_only_what_errored_or_on_request_failed(api, build, suites, server):
    agent = build.agent(lambda body: raw(503) if last_user_message(body) == "down" else "fine")
    scenarios = (
        scenario("up"),
        scenario("down", title="Down"),
        scenario(step("up", contains("x")), title="Wrong"),
    )
    run = suites.run(suites.make(agent, *scenarios))
    server.script(agent["model"], lambda _: "fine")
    again = suites.finish(api.post(f"{suites.path(run)}/retry", expect=202))
    assert ([s["title"] for s in again["scenarios"]], again["status"], again["retry_of"]) == (
        ["Down"],
        "passed",
        run["id"],
    )
    assert api.post(f"{suites.path(run)}/retry", {"include_failed": True})["total_steps"] == 2
    api.post(f"{suites.path(again)}/retry", expect=409)


def test_regrade_holds_stored_answers_to_todays_checks_and_calls_no_agent(api, build, suites, server):
    suite = suites.make(build.agent(), scenario(step("one", contains("nothing")), "two"))
    run, [written] = suites.run(suite), suite["scenarios"]
    steps = [written["steps"][0] | {"checks": [contains("one")]}, written["steps"][1] | {"input": "other"}]
    api.put(f"/evaluations/{suite['id']}/scenarios/{written['id']}", {"title": "Now", "steps": steps})
    again = suites.finish(api.post(f"{suites.path(run)}/regrade", expect=202))
    assert (run["status"], again["status"], len(server.requests)) == ("failed", "passed", 2)
    assert [result["response_id"] for result in again["results"]] == [run["results"][0]["response_id"]]


def test_a_simulated_user_goes_on_until_done_and_the_checks_see_it_all(api, build, suites):
    lines = iter(["I want a refund", "Order 7", "[DONE]"])
    judge = build.model(script=lambda body: VERDICT if "response_format" in body else next(lines))
    simulation = {
        "persona": "A customer",
        "goal": "A refund",
        "checks": [contains("refund"), contains("7"), POLITE],
    }
    run = suites.run(suites.make(build.agent(), scenario("Hello", simulation=simulation), judge_model=judge))
    assert (run["status"], [r["step_id"] for r in run["results"]][1]) == ("passed", "evt_simulation")
    turns = api.get(f"/threads/{run['results'][1]['thread_id']}")["responses"]
    assert [turn["input"] for turn in turns] == ["Hello", "I want a refund", "Order 7"]
    assert suites.finish(api.post(f"{suites.path(run)}/regrade"))["score"] == 1


def test_an_idempotency_key_gives_the_first_answer_again(api, build, suites):
    path = f"/evaluations/{suites.make(build.agent(), scenario('one'))['id']}/runs"
    first, second = (api.post(path, {}, headers={"Idempotency-Key": "k"}, expect=202) for _ in range(2))
    assert first == second and len(api.list(path)) == 1


def test_a_caller_who_acts_for_one_person_does_not_see_the_run_for_another(api, build, suites):
    suite = suites.make(build.agent(), scenario("What do I earn?"))
    path = f"/evaluations/{suite['id']}/runs"
    plain, (annas,) = suites.run(suite), api.for_subject("anna").post(path, {})["data"]
    assert [run["id"] for run in api.for_subject("bob").list(path)] == [plain["id"]]
    api.for_subject("bob").get(f"/runs/{annas['id']}/export", expect=404)
    assert len(api.for_subject("anna").list(path)) == len(api.list(path)) == 2
