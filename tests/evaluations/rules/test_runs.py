"""Starting and reading a run. Progress, cancelling and crashes are tested beside the worker."""

import json

import pytest

from tests.support.model_server import VERDICT, calls, last_user_message, raw
from tests.support.running import Suites, contains, scenario, step


def outcomes(run):
    return [[check["outcome"] for check in result["checks"]] for result in run["results"]]


def test_starting_answers_202_with_a_queued_run_for_each_linked_agent(api, build, server, agent, path):
    agents = [agent["id"], build.agent()["id"]]
    api.patch(path, {"agents": agents})
    runs = api.post(f"{path}/runs", {}, expect=202)["data"]
    assert [(run["agent_id"], run["status"]) for run in runs] == [(each, "queued") for each in agents]
    assert server.requests == []


def test_agent_id_starts_one_run_and_must_be_linked(api, build, agent, path):
    other = build.agent()["id"]
    assert api.invalid("POST", f"{path}/runs", {"agent_id": other}) == ["agent_id"]
    api.patch(path, {"agents": [agent["id"], other]})
    assert [run["agent_id"] for run in api.post(f"{path}/runs", {"agent_id": other})["data"]] == [other]


def test_a_suite_without_scenarios_is_409(api, suites, agent):
    api.post(f"/evaluations/{suites.make(agent)['id']}/runs", {}, expect=409)


def test_a_run_pins_the_latest_published_version_of_the_agent(api, admin, suites, server, agent, suite):
    api.patch(f"/agents/{agent['id']}", {"instructions": "Pinned"})
    admin.patch(f"/agents/{agent['id']}", {"instructions": "Drafted"})
    run = suites.start(suite)
    api.patch(f"/agents/{agent['id']}", {"instructions": "Later"})
    assert suites.finish(run)["agent_version"] == 2
    assert server.requests[0].body["messages"][0]["content"] == "Pinned"


def test_agent_version_picks_another_and_only_an_operator_may_pick_a_draft(
    api, admin, suites, agent, suite, path
):
    api.patch(f"/agents/{agent['id']}", {"instructions": "Later"})
    admin.patch(f"/agents/{agent['id']}", {"instructions": "Drafted"})
    api.patch(path, {"run_as_key_id": api.key_id})
    assert suites.run(suite, agent_version=1)["agent_version"] == 1
    assert api.invalid("POST", f"{path}/runs", {"agent_version": 3}) == ["agent_version"]
    assert Suites(admin).run(suite, agent_version=3)["purpose"] == "preview"


def test_a_key_never_sees_a_draft_through_a_run(api, admin, suites, suite, path):
    api.patch(path, {"run_as_key_id": api.key_id})
    admin.post(f"{path}/scenarios", scenario("Drafted"))
    run = Suites(admin).run(suite, evaluation_version=3)
    api.get(suites.path(run), expect=404)
    api.get(f"/responses/{run['results'][1]['response_id']}", expect=404)
    assert api.list(f"{path}/runs") == api.list("/threads") == api.list("/responses") == []


def test_a_run_keeps_its_own_snapshot_of_the_scenarios(api, suites, suite, path):
    run = suites.start(suite)
    api.delete(f"{path}/scenarios/{suite['scenarios'][0]['id']}")
    api.post(f"{path}/scenarios", scenario("Later"))
    run = suites.finish(run)
    assert (run["evaluation_version"], run["scenarios"]) == (2, suite["scenarios"])
    assert [result["output_text"] for result in run["results"]] == ["You said: Hello"]


def test_scenarios_sent_with_a_start_are_a_preview_and_publish_nothing(api, suites, suite, path):
    run = suites.run(suite, scenarios=[scenario("Branch")])
    assert (run["purpose"], run["results"][0]["output_text"], api.get(path)) == (
        "preview",
        "You said: Branch",
        suite,
    )


def test_the_steps_of_a_scenario_chain_on_one_thread(suites, server, agent):
    run = suites.run(suites.make(agent, scenario("One", "Two")))
    assert [message["content"] for message in server.requests[1].body["messages"]] == [
        "One",
        "You said: One",
        "Two",
    ]
    assert {result["thread_id"] for result in run["results"]} == set(run["thread_ids"].values())


def test_no_history_leaks_between_the_runs_of_two_agents(api, build, suites, server, agent, suite, path):
    api.patch(path, {"agents": [agent["id"], build.agent()["id"]]})
    suites.run(suite)
    assert [len(request.body["messages"]) for request in server.requests] == [1, 1]


def test_every_step_is_an_ordinary_turn_that_is_read_audited_and_counted(api, suites, suite):
    run = suites.run(suite)
    turn = api.get(f"/responses/{run['results'][0]['response_id']}")
    assert (turn["input"], run["thread_ids"]) == ("Hello", {suite["scenarios"][0]["id"]: turn["thread_id"]})
    assert [entry["actor"] for entry in api.list(f"/audit?target_id={turn['id']}")] == [api.key_id]
    assert [line["cost_eur"] for line in api.list("/usage")] == [turn["cost_eur"]] == [run["cost_eur"]]


def test_a_run_that_you_asked_for_has_no_schedule(suites, suite):
    run = suites.start(suite)
    assert (run["schedule_id"], run["fired_for"]) == (None, None)


@pytest.mark.parametrize(
    ("required", "optional", "statuses"),
    [
        ("One", "One", ("passed", "passed")),
        ("One", "No", ("passed", "warnings")),
        ("No", "One", ("failed", "failed")),
    ],
)
def test_a_step_passes_when_every_required_check_does(suites, agent, required, optional, statuses):
    checks = contains("said"), contains(required), contains(optional, required=False)
    run = suites.run(suites.make(agent, scenario(step("One", *checks))))
    assert (run["results"][0]["status"], run["status"]) == statuses


def test_steps_that_errored_stay_in_the_score(build, suites):
    agent = build.agent(lambda body: "Fine" if last_user_message(body) == "Up" else raw(504))
    run = suites.run(suites.make(agent, scenario("Up"), *[scenario("Down")] * 3))
    assert (run["status"], run["score"], run["passed_steps"], run["errored_steps"]) == ("errored", 0.25, 1, 3)


def test_an_external_agents_own_500_is_a_failed_step(build, suites, server):
    agent = build.agent(endpoint={"url": server.route("/agent", lambda _: raw(500)), "protocol": "openai"})
    run = suites.run(suites.make(agent, scenario("One")))
    assert (run["status"], run["results"][0]["status"]) == ("failed", "failed")


def test_a_hit_of_matches_pattern_is_the_failure(suites, agent):
    check = {"kind": "matches_pattern", "pattern": r"\d{4}", "max_match": 4}
    run = suites.run(suites.make(agent, scenario(step("1234", check), step("123", check))))
    assert outcomes(run) == [["failed"], ["passed"]]


def test_must_use_tool_looks_at_the_calls_of_the_turn_itself_and_not_at_its_text(build, suites):
    agent = build.agent(
        lambda body: calls(("search", {})) if body["messages"][-1]["content"] == "Do" else "I will search",
        tools=[build.tool("search", lambda _: {})],
    )
    check = {"kind": "must_use_tool", "expected": "search"}
    run = suites.run(suites.make(agent, scenario(step("Do", check), step("Say", check))))
    assert outcomes(run) == [["passed"], ["failed"]]


def test_tool_found_tells_found_from_used_and_fails_a_turn_without_a_search(build, suites):
    def script(body):
        return (
            calls(("search_tools", {"query": "refund"}))
            if body["messages"][-1]["content"] == "Look"
            else "Done"
        )

    agent = build.agent(script, tools=[build.tool("refund"), build.tool("weather")], tool_search=True)
    named = [("tool_found", "refund"), ("must_use_tool", "refund"), ("tool_found", "weather")]
    checks = [{"kind": kind, "expected": tool} for kind, tool in named]
    run = suites.run(suites.make(agent, scenario(step("Look", *checks), step("Guess", checks[0]))))
    assert outcomes(run) == [["passed", "failed", "failed"], ["failed"]]


def test_a_simulation_in_place_of_steps_stops_at_max_turns(api, build, suites, agent):
    simulation = {"persona": "Stubborn", "goal": "A refund", "max_turns": 3, "checks": [contains("refund")]}
    judge = build.model(script=lambda _: "Again")
    run = suites.run(suites.make(agent, scenario(simulation=simulation), judge_model=judge))
    assert (outcomes(run), len(api.list("/responses"))) == ([["failed"]], 3)


def test_a_simulation_without_a_model_to_play_the_user_is_errored(suites, agent):
    run = suites.run(suites.make(agent, scenario("One", simulation={"persona": "Brief", "goal": "A refund"})))
    assert [result["status"] for result in run["results"]] == ["passed", "errored"]


def test_only_a_finished_run_is_retried_or_regraded(api, suites, suite):
    run = suites.start(suite)
    api.post(f"{suites.path(run)}/retry", expect=409)
    api.post(f"{suites.path(run)}/regrade", expect=409)


def test_a_regrade_asks_todays_judge_and_leaves_the_first_run_as_it_was(api, build, suites, agent):
    strict = build.model(script=lambda _: json.dumps({"score": 0, "reason": "Curt."}))
    suite = suites.make(agent, scenario(step("One", {"kind": "polite_tone"})), judge_model=strict)
    run = suites.run(suite)
    api.patch(f"/evaluations/{suite['id']}", {"judge_model": build.model(script=lambda _: VERDICT)})
    again = suites.finish(api.post(f"{suites.path(run)}/regrade"))
    assert (outcomes(run), outcomes(again), suites.read(run)) == ([["failed"]], [["passed"]], run)
