import pytest

from tests.support.clients import at_once
from tests.support.running import scenario


def numbers(api, path):
    return [version["version"] for version in api.list(f"{path}/versions")]


@pytest.mark.parametrize("held", ["evaluations", "agents"])
def test_a_key_needs_both_evaluations_and_agents(api, agent, suite, path, held):
    key, written = api.with_key([held, "threads"]), suite["scenarios"][0]
    for method, route, body in [
        ("GET", "/evaluations", None),
        ("POST", "/evaluations", {"name": "Mine", "agents": [agent["id"]]}),
        ("GET", f"{path}/versions", None),
        ("PUT", f"{path}/scenarios/{written['id']}", written),
        ("GET", f"{path}/runs", None),
    ]:
        key.call(method, route, body, expect=403)
        api.with_key(["evaluations", "agents"]).call(method, route, body)


def test_making_a_suite_answers_201(api, build, agent):
    fields = {"name": "Triage", "description": "Polite?", "judge_model": build.model()}
    fields |= {"run_as_key_id": api.key_id, "agents": [agent["id"]]}
    suite = api.post("/evaluations", fields, expect=201)
    assert suite.items() >= (fields | {"object": "evaluation", "version": 1, "scenarios": []}).items()
    assert api.list("/evaluations") == [api.get(f"/evaluations/{suite['id']}")] == [suite]


def test_a_suite_names_at_least_one_agent(api, path):
    assert api.invalid("POST", "/evaluations", {"name": "Triage"}) == ["agents"]
    assert api.invalid("POST", "/evaluations", {"name": "Triage", "agents": []}) == ["agents"]
    assert api.invalid("PATCH", path, {"agents": []}) == ["agents"]
    assert api.invalid("PATCH", path, {"agents": None}) == ["agents"]
    assert api.invalid("POST", f"{path}/versions", {"agents": [], "scenarios": []}) == ["agents"]


def test_an_agent_outside_the_keys_policy_is_422_on_agents(api, build, agent, path):
    key, agents = api.with_key(policy={"agents": [agent["name"]]}), [build.agent()["id"]]
    assert key.invalid("POST", "/evaluations", {"name": "Triage", "agents": agents}) == ["agents"]
    assert key.invalid("PATCH", path, {"agents": agents}) == ["agents"]
    assert key.invalid("POST", f"{path}/versions", {"agents": agents, "scenarios": []}) == ["agents"]
    assert len(api.list("/evaluations")) == 1


def test_a_key_of_another_organisation_is_422_on_run_as_key_id(api, outsider, agent, path):
    named = {"name": "Triage", "agents": [agent["id"]], "run_as_key_id": outsider.key_id}
    assert api.invalid("POST", "/evaluations", named) == ["run_as_key_id"]
    assert api.invalid("PATCH", path, named) == ["run_as_key_id"]


def test_patch_changes_only_what_it_is_given(api, suite, path):
    assert api.patch(path, {"description": "New"}) == suite | {"description": "New"} == api.get(path)


def test_a_patch_that_is_partly_refused_changes_nothing(api, suite, path):
    api.patch(path, {"name": "New", "agents": ["agt_none"]}, expect=422)
    assert api.get(path) == suite


def test_agents_in_a_patch_replaces_the_whole_set(api, build, path):
    others = [build.agent()["id"], build.agent()["id"]]
    assert api.patch(path, {"agents": others})["agents"] == others


@pytest.mark.parametrize(
    ("field", "other"), [("judge_model", "run_as_key_id"), ("run_as_key_id", "judge_model")]
)
def test_an_explicit_null_clears_the_judge_model_or_the_key(api, build, path, field, other):
    named = api.patch(path, {"judge_model": build.model(), "run_as_key_id": api.key_id})
    cleared = api.patch(path, {field: None})
    assert named[field] and (cleared[field], cleared[other]) == (None, named[other])


def test_every_change_of_what_a_suite_measures_is_a_version_that_a_key_publishes_at_once(api, build, path):
    added = api.post(f"{path}/scenarios", scenario("One"))
    api.put(f"{path}/scenarios/{added['id']}", scenario("Two"))
    api.delete(f"{path}/scenarios/{added['id']}")
    api.patch(path, {"agents": [build.agent()["id"]]})
    api.patch(path, {"judge_model": build.model()})
    versions = api.list(f"{path}/versions")
    assert [(v["version"], v["status"]) for v in versions] == [(n, "published") for n in range(1, 8)]
    assert api.get(path)["version"] == 7


def test_a_new_name_description_or_key_is_no_version(api, suite, path):
    api.patch(
        path, {"name": "New", "description": "New", "run_as_key_id": api.key_id, "agents": suite["agents"]}
    )
    assert numbers(api, path) == [1, 2]


def test_in_a_whole_version_a_scenario_with_an_id_stays_one_without_is_new_and_one_left_out_goes(
    api, suite, path
):
    [kept], gone = suite["scenarios"], api.post(f"{path}/scenarios", scenario("Gone"))
    whole = {"agents": suite["agents"], "scenarios": [scenario("New"), kept | {"title": "Kept"}]}
    new, stayed = api.post(f"{path}/versions", whole, expect=201)["scenarios"]
    assert stayed == kept | {"title": "Kept"}
    assert new["id"].startswith("evs_") and new["id"] not in (kept["id"], gone["id"])
    api.get(f"{path}/scenarios/{gone['id']}", expect=404)
    assert api.invalid("POST", f"{path}/versions", whole | {"scenarios": [kept, kept]}) == ["scenarios.1.id"]


def test_a_whole_version_that_leaves_out_the_judge_model_keeps_it(api, build, suite, path):
    judge, whole = build.model(), {"agents": suite["agents"], "scenarios": []}
    api.patch(path, {"judge_model": judge})
    assert api.post(f"{path}/versions", whole)["judge_model"] == judge
    assert api.post(f"{path}/versions", whole | {"judge_model": None})["judge_model"] is None


def test_versions_are_listed_oldest_first_and_read_one_by_one(api, suite, path):
    first, second = api.list(f"{path}/versions")
    assert (first["scenarios"], second["scenarios"]) == ([], suite["scenarios"])
    assert api.get(f"{path}/versions/1") == first
    api.get(f"{path}/versions/3", expect=404)


def test_a_key_sees_only_published_versions(api, admin, suite, path):
    drafted = admin.post(f"{path}/scenarios", scenario("Drafted"))
    assert (numbers(admin, path), numbers(api, path), api.get(path)) == ([1, 2, 3], [1, 2], suite)
    api.get(f"{path}/scenarios/{drafted['id']}", expect=404)
    assert api.invalid("POST", f"{path}/runs", {"evaluation_version": 3}) == ["evaluation_version"]


def test_an_operator_reads_back_the_scenario_that_they_drafted(admin, path):
    drafted = admin.post(f"{path}/scenarios", scenario("Drafted"))
    assert admin.get(f"{path}/scenarios/{drafted['id']}") == drafted


def test_a_suite_that_is_only_a_draft_does_not_exist_for_a_key(api, admin, agent):
    path = f"/evaluations/{admin.post('/evaluations', {'name': 'Draft', 'agents': [agent['id']]})['id']}"
    assert api.list("/evaluations") == []
    api.get(path, expect=404)
    api.get(f"{path}/runs", expect=404)
    api.post(f"{path}/runs", {}, expect=404)
    api.post(f"{path}/scenarios", scenario("Hello"), expect=404)
    api.delete(path, expect=404)


def test_a_suite_is_not_published_before_its_agents_are(admin, build, path):
    agent = admin.post("/agents", {"name": "new", "model": build.model()})
    admin.patch(path, {"agents": [agent["id"]]})
    assert admin.invalid("POST", f"{path}/versions/3/publish", {}) == ["agents"]
    admin.post(f"/agents/{agent['id']}/versions/1/publish", {})
    admin.post(f"{path}/versions/3/publish", {})


def test_deleting_a_suite_takes_its_runs_along(api, suites, suite, path):
    run = suites.run(suite)
    api.delete(path, expect=204)
    api.get(path, expect=404)
    api.get(suites.path(run), expect=404)


def test_twenty_clients_writing_scenarios_at_once_lose_none(api, suite, path):
    clients = [api.with_key() for _ in range(20)]

    def write(n):
        added = clients[n].post(f"{path}/scenarios", scenario("Hello", title="New"), expect=201)
        return clients[n].put(f"{path}/scenarios/{added['id']}", added | {"title": f"Client {n}"})

    written = at_once(20, write)
    stored = api.get(path)["scenarios"]
    assert len(stored) == 21 and all(each in stored for each in written + suite["scenarios"])
    assert numbers(api, path) == list(range(1, 43))


def test_writers_at_once_cannot_pass_the_limit_of_scenarios(api, path, settings):
    settings.MAX_SCENARIOS, clients = 4, [api.with_key() for _ in range(8)]
    codes = at_once(8, lambda n: clients[n].send("POST", f"{path}/scenarios", scenario("Hello")).status_code)
    assert (sorted(codes), len(api.get(path)["scenarios"])) == ([201] * 3 + [422] * 5, 4)


def test_if_match_lets_one_of_a_race_win(api, path):
    clients, seen = [api.with_key() for _ in range(8)], {"If-Match": '"2"'}
    answers = at_once(8, lambda n: clients[n].send("POST", f"{path}/scenarios", scenario("Hello"), seen))
    assert sorted(answer.status_code for answer in answers) == [201] + [409] * 7


def test_if_match_guards_every_write(api, suite, path):
    one = f"{path}/scenarios/{suite['scenarios'][0]['id']}"
    for method, route, body in [
        ("PUT", one, scenario("Other")),
        ("DELETE", one, None),
        ("PATCH", path, {"name": "Other"}),
        ("POST", f"{path}/versions", {"agents": suite["agents"], "scenarios": []}),
        ("POST", f"{path}/versions/1/restore", None),
    ]:
        api.call(method, route, body, headers={"If-Match": "1"}, expect=409)
        assert api.invalid(method, route, body, headers={"If-Match": "latest"}) == ["header.If-Match"]
    assert api.get(path) == suite
