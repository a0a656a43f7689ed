"""Under which key a run goes, and for whom."""

import pytest
from django_q.models import OrmQ

from evaluations.runs.models import Run
from tests.support.model_server import raw
from tests.support.running import Suites, scenario, step

POLITE = {"kind": "polite_tone"}
ANNA = {"subject_id": "anna", "department": "payroll"}


@pytest.fixture
def anna(api):
    return api.for_subject(**ANNA)


def rules(api, **allow):
    api.patch("/organisation", {"subject_rules": [{"when": {"department": "payroll"}, "allow": allow}]})


def test_a_run_also_needs_threads(api, path):
    api.with_key(["evaluations", "agents"]).post(f"{path}/runs", {}, expect=403)
    api.with_key(["evaluations", "agents", "threads"]).post(f"{path}/runs", {}, expect=202)


def test_a_run_goes_under_the_key_that_the_suite_names_and_created_by_stays_the_starter(
    api, suites, suite, path
):
    named = api.with_key(["threads"])
    api.patch(path, {"run_as_key_id": named.key_id})
    run = suites.run(suite)
    assert (run["status"], run["run_as_key_id"], run["created_by"]) == ("passed", named.key_id, api.key_id)


def test_without_a_named_key_a_run_goes_under_the_key_that_starts_it(api, suite):
    starter = api.with_key()
    assert Suites(starter).start(suite)["run_as_key_id"] == starter.key_id


def test_an_operator_gets_409_until_the_suite_names_a_key(api, admin, suite, path):
    admin.post(f"{path}/runs", {}, expect=409)
    api.patch(path, {"run_as_key_id": api.key_id})
    run = Suites(admin).start(suite)
    assert (run["run_as_key_id"], run["created_by"]) == (api.key_id, f"operator:{admin.user.pk}")


def test_the_agent_is_held_to_the_policy_of_the_runs_key_and_not_the_starters(api, agent, suite, path):
    blind = api.with_key(policy={"agents": ["another"]})
    assert blind.invalid("POST", f"{path}/runs", {}) == ["agents"]
    api.patch(path, {"run_as_key_id": blind.key_id})
    assert api.invalid("POST", f"{path}/runs", {}) == ["agents"]
    assert api.invalid("POST", f"{path}/runs", {"agent_id": agent["id"]}) == ["agent_id"]
    api.patch(path, {"run_as_key_id": api.key_id})
    assert Suites(blind).run(suite)["status"] == "passed"


@pytest.mark.parametrize(("method", "body"), [("DELETE", None), ("PATCH", {"disabled": True})])
def test_a_named_key_that_is_gone_is_422_and_never_falls_back(api, path, method, body):
    named = api.with_key()
    api.patch(path, {"run_as_key_id": named.key_id})
    api.call(method, f"/keys/{named.key_id}", body)
    assert api.invalid("POST", f"{path}/runs", {}) == ["run_as_key_id"]
    assert api.list(f"{path}/runs") == []


def test_a_key_may_name_a_mightier_key_whose_cap_then_counts_and_that_is_audited(api, suite, path):
    modest = api.with_key(["evaluations", "agents", "threads"], monthly_cost_cap_eur=0)
    assert Suites(modest).run(suite)["status"] == "errored"
    modest.patch(path, {"run_as_key_id": api.key_id})
    assert Suites(modest).run(suite)["status"] == "passed"
    assert [line["key_id"] for line in api.list("/usage")] == [api.key_id]
    [entry] = api.list("/audit?action=evaluations.key.named")
    assert (entry["actor"], entry["details"]["key_id"]) == (modest.key_id, api.key_id)


def test_the_turns_fall_under_the_policy_of_the_named_key(api, suites, server, suite, path):
    api.patch(path, {"run_as_key_id": api.with_key(policy={"models": ["another"]}).key_id})
    run = suites.run(suite)
    assert (run["status"], server.requests) == ("errored", []) and "policy" in run["reason"]


def test_judged_checks_are_model_tokens_on_the_same_key_as_the_turns(api, build, suites, agent):
    named, judge = api.with_key(), build.model()
    suites.run(
        suites.make(agent, scenario(step("One", POLITE)), judge_model=judge, run_as_key_id=named.key_id)
    )
    booked = {(line["kind"], line["key_id"], line["model"]) for line in api.list("/usage")}
    assert booked == {("model_tokens", named.key_id, model) for model in (agent["model"], judge)}


def test_a_judge_model_that_the_key_may_not_use_errors_every_judged_check_with_the_policys_reason(
    api, build, suites, agent
):
    key = api.with_key(policy={"models": [agent["model"]]})
    suite = suites.make(
        agent, scenario(step("One", POLITE, {"kind": "same_language"})), judge_model=build.model()
    )
    [result] = Suites(key).run(suite)["results"]
    assert [(c["outcome"], "policy" in c["reason"]) for c in result["checks"]] == [("errored", True)] * 2
    assert result["status"] == "failed"


def test_every_run_of_a_request_with_a_subject_works_for_that_person(api, anna, build, agent, path):
    api.patch(path, {"agents": [agent["id"], build.agent()["id"]]})
    assert [run["subject_id"] for run in anna.post(f"{path}/runs", {})["data"]] == ["anna"] * 2


def test_the_rules_for_the_person_decide_the_tools_of_every_step(api, anna, build, suites, server):
    agent = build.agent(tools=[build.tool("payslip"), build.tool("dismiss")])
    rules(api, tools=["payslip"])
    Suites(anna).run(suites.make(agent, scenario("One", "Two")))
    offered = [[tool["function"]["name"] for tool in request.body["tools"]] for request in server.requests]
    assert offered == [["payslip"]] * 2


def test_the_rules_for_the_person_decide_the_model(api, anna, server, suite):
    rules(api, models=["another"])
    assert (Suites(anna).run(suite)["status"], server.requests) == ("errored", [])


def test_the_agent_remembers_what_it_knows_of_that_person_only(api, anna, build, suites, server):
    store = api.post("/memory-stores", {"name": "people"})["id"]
    for subject_id, text in [("anna", "Works on Mondays"), ("bram", "Works on Fridays")]:
        api.post("/memory", {"store_id": store, "subject_id": subject_id, "text": text})
    suite = suites.make(build.agent(memory_store=store), scenario("Which day is it that I work on?"))
    Suites(anna).run(suite)
    suites.run(suite)
    assert [(b"Mondays" in r.data, b"Fridays" in r.data) for r in server.requests] == [
        (True, False),
        (False, False),
    ]


@pytest.mark.parametrize("ending", ["passed", "errored", "cancelled"])
def test_attributes_are_kept_nowhere_once_the_run_has_ended(anna, server, agent, suite, ending):
    runs = Suites(anna)
    run = runs.start(suite)
    assert "payroll" not in repr([queued.task for queued in OrmQ.objects.all()])
    assert Run.objects.get().sealed_attributes and "payroll" not in repr(Run.objects.values().get())
    if ending == "cancelled":
        anna.post(f"{runs.path(run)}/cancel")
    server.script(agent["model"], lambda _: raw(503) if ending == "errored" else "Fine")
    assert (runs.finish(run)["status"], Run.objects.get().sealed_attributes) == (ending, None)


def test_the_conversations_are_the_persons_and_go_with_them_while_the_run_stays(api, anna, suites, suite):
    run = Suites(anna).run(suite)
    [result] = run["results"]
    assert [each["id"] for each in api.list("/threads?subject_id=anna")] == [result["thread_id"]]
    assert [each["id"] for each in api.list("/responses?subject_id=anna")] == [result["response_id"]]
    api.delete("/subjects/anna")
    api.get(f"/threads/{result['thread_id']}", expect=404)
    api.get(f"/responses/{result['response_id']}", expect=404)
    kept = suites.read(run)
    assert (kept["status"], kept["score"], kept["subject_id"]) == ("passed", 1, None)
    assert "You said" not in repr(kept)


def test_checks_are_judged_as_the_organisations_measurement_and_not_the_persons_turn(
    api, anna, build, suites, agent
):
    rules(api, models=[agent["model"]])
    suite = suites.make(agent, scenario(step("One", POLITE)), judge_model=build.model())
    assert Suites(anna).run(suite)["status"] == "passed"
    assert len(api.list("/responses?subject_id=anna")) == 1


def test_a_subject_on_a_suite_that_runs_as_another_key_is_422_on_the_header(api, anna, path):
    api.patch(path, {"run_as_key_id": api.with_key().key_id})
    assert anna.invalid("POST", f"{path}/runs", {}) == ["header.X-Core-Subject"]
    api.patch(path, {"run_as_key_id": api.key_id})
    anna.post(f"{path}/runs", {}, expect=202)


def test_an_agent_that_the_rules_deny_the_person_is_422_before_anything_runs(api, anna, build, agent, path):
    denied = build.agent()
    api.patch(path, {"agents": [agent["id"], denied["id"]]})
    rules(api, agents=[agent["name"]])
    assert anna.invalid("POST", f"{path}/runs", {}) == ["agents"]
    assert anna.invalid("POST", f"{path}/runs", {"agent_id": denied["id"]}) == ["agent_id"]
    assert api.list(f"{path}/runs") == []


def test_a_run_without_the_header_or_from_the_console_works_for_nobody(api, admin, suites, suite, path):
    rules(api, agents=[])
    api.patch(path, {"run_as_key_id": api.key_id})
    runs = [suites.run(suite), Suites(admin).run(suite)]
    assert [(run["status"], run["subject_id"]) for run in runs] == [("passed", None)] * 2


def test_a_key_whose_policy_requires_a_subject_names_one_on_every_evaluation_call(api, path):
    key = api.with_key(policy={"require_subject": True})
    for method, route in [("POST", f"{path}/runs"), ("GET", f"{path}/runs"), ("GET", path)]:
        key.call(method, route, {}, expect=403)
        key.for_subject("anna").call(method, route, {})


def test_a_named_key_that_requires_a_subject_makes_no_turns_for_nobody(api, path):
    api.patch(path, {"run_as_key_id": api.with_key(policy={"require_subject": True}).key_id})
    assert api.invalid("POST", f"{path}/runs", {}) == ["run_as_key_id"]
