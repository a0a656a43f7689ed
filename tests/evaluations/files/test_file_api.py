import csv
import io
import json

import pytest
from junitparser import Error, Failure, JUnitXml

from evaluations.runs.models import Run
from tenants.operators.roles import Role
from tests.support.clients import at_once
from tests.support.files import suite_yaml, upload
from tests.support.model_server import last_user_message, raw
from tests.support.running import contains, scenario, step, work

IMPORT = "/evaluations/import"


@pytest.fixture
def shop(build):
    return build.agent(name="shop")


def export(api, suite_id, query=""):
    response = api.send("GET", f"/evaluations/{suite_id}/export?{query}")
    assert response.status_code == 200, response.content
    return response.content


def test_an_import_makes_a_suite_with_agents_by_name(api, shop):
    result = api.post(IMPORT, upload(suite_yaml("a", "b")))
    assert (result["action"], result["version"], result["scenarios"]["added"]) == ("created", 1, 2)
    suite = api.get(f"/evaluations/{result['evaluation_id']}")
    assert (suite["name"], suite["agents"], len(suite["scenarios"])) == ("Support", [shop["id"]], 2)


def test_a_dry_run_writes_nothing_and_names_what_is_in_the_way(api, shop):
    audited = api.list("/audit")
    fine = api.post(IMPORT, upload(suite_yaml("a"), dry_run=True))
    assert (fine["action"], fine["obstacle"], fine["evaluation_id"]) == ("created", None, None)
    unknown = api.post(IMPORT, upload(suite_yaml("a", agent="nobody"), dry_run=True))
    assert (
        unknown["action"] is None
        and "suite.yaml, line 2: There is no agent named nobody" in unknown["obstacle"]
    )
    assert api.list("/evaluations") == [] and api.list("/audit") == audited


@pytest.mark.parametrize("extension", ["yaml", "json", "csv", "xlsx"])
def test_an_export_imports_again_without_a_change(api, build, suites, shop, extension):
    checks = [contains("007", required=False), {"kind": "max_cost", "max_eur": 0.01}, {"kind": "polite_tone"}]
    whole = scenario(
        step("=Hi\nthere", *checks), "Bye", variables={"n": 1.0}, tool_mocks={"t": [{"result": {"a": None}}]}
    )
    suite = suites.make(
        shop, whole, scenario("Hi"), judge_model=build.model(), description="Ours", concurrency=2
    )
    first = export(api, suite["id"], f"format={extension}")
    result = api.post(IMPORT, upload(first, f"A suite.{extension}", replace=True))
    assert (result["action"], result["notices"]) == ("unchanged", [])
    assert api.get(f"/evaluations/{suite['id']}") == suite


def test_a_file_moves_to_another_organisation_byte_for_byte(api, outsider, build, suites, shop):
    file = export(api, suites.make(shop, scenario(step("Hi", contains("1e3"))))["id"])
    type(build)(outsider, build.server).agent(name="shop")
    assert export(outsider, outsider.post(IMPORT, upload(file))["evaluation_id"]) == file


def test_replacing_must_be_asked_for_and_keeps_the_ids_and_the_key(api, suites, shop):
    suite = suites.make(
        shop, scenario("a", title="Case 1"), scenario("x"), name="Support", run_as_key_id=api.key_id
    )
    api.post(IMPORT, upload(suite_yaml("a", "b")), expect=409)
    result = api.post(IMPORT, upload(suite_yaml("a", "b"), replace=True))
    assert result["scenarios"] == {"added": 1, "changed": 1, "removed": 1, "same": 0}
    after = api.get(f"/evaluations/{suite['id']}")
    assert (after["version"], after["run_as_key_id"]) == (suite["version"] + 1, api.key_id)
    assert after["scenarios"][0]["steps"][0]["id"] == suite["scenarios"][0]["steps"][0]["id"]


def test_suites_that_share_a_name_export_their_id(api, suites, shop):
    _, second = (suites.make(shop, scenario("a"), name="Support") for _ in range(2))
    assert "More than one" in api.post(IMPORT, upload(suite_yaml("a"), replace=True), expect=409)["detail"]
    assert api.post(IMPORT, upload(export(api, second["id"]), replace=True))["evaluation_id"] == second["id"]


def test_the_same_new_file_pushed_at_once_makes_one_suite(api, shop):
    keys = [api.with_key() for _ in range(4)]
    results = at_once(4, lambda n: keys[n].post(IMPORT, upload(suite_yaml("a"), replace=True))["action"])
    assert sorted(results) == ["created", "unchanged", "unchanged", "unchanged"]


def test_a_table_with_no_rows_empties_no_suite(api, suites, shop):
    suite = suites.make(shop, scenario("a"))
    assert api.invalid("POST", IMPORT, upload("scenario,input\n", "t.csv", evaluation_id=suite["id"])) == [
        "files"
    ]


def test_a_promptfoo_config_imports_with_its_files_and_a_chosen_agent(api, shop):
    files = [
        {"name": "c.yaml", "content": "prompts: ['{{q}}']\nproviders: [openai:gpt-x]\ntests: file://t.csv"},
        {"name": "t.csv", "content": "q,__expected\nHi,fn:true\n"},
    ]
    assert api.post(IMPORT, {"files": files[:1], "dry_run": True})["missing_files"] == ["t.csv"]
    result = api.post(IMPORT, {"files": files, "agents": ["shop"]})
    assert [(n["level"], n["place"]) for n in result["notices"]] == [
        ("warning", "t.csv, row 2"),
        ("info", "c.yaml"),
    ]
    assert len(api.list("/agents")) == 1 and len(api.list("/models")) == 1


def test_refusals_name_the_field_and_the_line(api, build, shop):
    build.tool("pay", variables={"token": {"secret": True}})
    text = suite_yaml("a") + "- title: B\n  tool_variables: {token: x}\n  steps: [{input: b}]\n"
    (error,) = api.post(IMPORT, upload(text), expect=422)["errors"]
    assert error["field"] == "scenarios.1.tool_variables.token" and error["message"].startswith(
        "suite.yaml, line 6"
    )
    assert api.invalid(
        "POST", IMPORT, {"files": [{"name": "a.xlsx", "content": "é", "encoding": "base64"}]}
    ) == ["files"]
    api.post(IMPORT, {"files": [{"name": "a.csv", "content": "x" * 10_000_001}]}, expect=413)


def test_files_keep_to_what_the_caller_may_see_and_do(api, outsider, build, suites, shop):
    suite = suites.make(shop, scenario("a"))
    run = suites.start(suite)
    for path in (f"/evaluations/{suite['id']}/export", f"/runs/{run['id']}", f"/runs/{run['id']}/export"):
        outsider.get(path, expect=404)
    assert outsider.invalid("POST", IMPORT, upload(suite_yaml("a", agent=shop["id"]))) == ["agents"]
    limited = api.with_key(policy={"agents": ["other"]})
    assert b"shop" not in export(limited, suite["id"])
    assert limited.invalid("POST", "/runs", upload(suite_yaml("a"))) == ["agents"]
    api.with_key(["evaluations", "agents"]).post("/runs", upload(suite_yaml("a")), expect=403)
    api.as_operator(Role.VIEWER).post(IMPORT, upload(suite_yaml("a")), expect=403)


def test_an_operators_import_is_a_draft(api, admin, shop):
    result = admin.post(IMPORT, upload(suite_yaml("a")))
    api.get(f"/evaluations/{result['evaluation_id']}/export", expect=404)
    assert b"Case 1" in export(admin, result["evaluation_id"])


def test_an_import_leaves_the_operators_open_draft_as_it_is(admin, suites, shop):
    suite = suites.make(shop, scenario("a"), name="Support")
    path = f"/evaluations/{suite['id']}"
    admin.post(f"{path}/scenarios", scenario("b", title="Not published yet"))
    admin.post(IMPORT, upload(suite_yaml("c"), replace=True))
    titles = [[each["title"] for each in version["scenarios"]] for version in admin.list(f"{path}/versions")]
    assert titles[-2:] == [["A scenario", "Not published yet"], ["Case 1"]]


def test_running_a_file_publishes_nothing(api, shop):
    (run,) = api.post("/runs", upload(suite_yaml("a", "b:c"), repeats=2), expect=202)["data"]
    work()
    run = api.get(f"/runs/{run['id']}")
    assert (run["evaluation_id"], run["purpose"], run["status"], run["score"]) == (
        None,
        "preview",
        "failed",
        0.5,
    )
    assert api.get("/events")["data"][-1]["data"]["purpose"] == "preview"
    assert run["total_steps"] == 4 and api.list("/evaluations") == []


def test_a_file_borrows_the_key_the_ids_and_the_concurrency_of_the_suite_with_its_name(api, suites, shop):
    other = api.with_key()
    fields = {"name": "Support", "run_as_key_id": other.key_id, "concurrency": 1}
    suite = suites.make(shop, scenario("a", title="Case 1"), **fields)
    (run,) = api.post("/runs", upload(suite_yaml("a")), expect=202)["data"]
    assert (run["evaluation_id"], run["run_as_key_id"]) == (suite["id"], other.key_id)
    assert Run.objects.get().concurrency == 1
    assert (
        api.get(f"/runs/{run['id']}")["scenarios"][0]["steps"][0]["id"]
        == suite["scenarios"][0]["steps"][0]["id"]
    )
    assert api.get(f"/evaluations/{suite['id']}") == suite


def test_a_file_that_lost_a_check_runs_only_on_request(api, shop):
    body = upload("input,expected\nHi,Hello\n", "t.csv", agent_id=shop["id"])
    assert api.invalid("POST", "/runs", body) == ["partial"]
    api.post("/runs", body | {"partial": True}, expect=202)


@pytest.fixture
def mixed_run(build, suites):
    answers = {"formula": " =1+1", "markup": "<a>\x1b]]>&", "down": raw(401, {"error": {"message": "No"}})}
    agent = build.agent(lambda body: answers[last_user_message(body)], name="shop")
    cases = [
        scenario(step("formula", contains("1"))),
        scenario(step("markup", contains("x"))),
        scenario("down"),
    ]
    return suites.run(suites.make(agent, *cases))


def test_a_stock_parser_reads_the_junit_export(api, mixed_run):
    (suite,) = JUnitXml.fromstring(api.send("GET", f"/runs/{mixed_run['id']}/export?format=junit").content)
    assert (suite.name, suite.tests, suite.failures, suite.errors) == ("A suite: shop", 3, 1, 1)
    assert [[type(result) for result in case.result] for case in suite] == [[], [Failure], [Error]]


def test_the_csv_export_neutralises_formulas_and_the_json_export_is_exact(api, mixed_run):
    text = api.send("GET", f"/runs/{mixed_run['id']}/export?format=csv").content.decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [row["status"] for row in rows] == ["passed", "failed", "errored"]
    assert (rows[0]["answer"], rows[0]["step"]) == ("' =1+1", "1")
    assert json.loads(api.send("GET", f"/runs/{mixed_run['id']}/export").content) == mixed_run


def test_steps_that_were_never_played_are_errors_in_junit(api, suites, shop):
    run = suites.start(suites.make(shop, scenario("a", "b")))
    api.post(f"/runs/{run['id']}/cancel")
    report = JUnitXml.fromstring(api.send("GET", f"/runs/{run['id']}/export?format=junit").content)
    assert (report.tests, report.errors) == (2, 2)
