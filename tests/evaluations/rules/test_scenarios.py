import re

import pytest

from evaluations.checks import KINDS
from tests.support.running import contains, scenario, step

EVERY_CHECK = {
    "contains_text": {"expected": "a"},
    "not_contains_text": {"expected": "a"},
    "equals_text": {"expected": "a"},
    "matches_pattern": {"pattern": "a", "max_match": 1},
    "requires_pattern": {"pattern": "a"},
    "valid_json": {"schema": {"type": "object"}},
    "must_use_tool": {"expected": "a"},
    "must_not_use_tool": {"expected": "a", "arguments": {"b": 1}},
    "tool_order": {"expected": ["a"]},
    "tool_found": {"expected": "a"},
    "max_latency": {"max_seconds": 1},
    "max_cost": {"max_eur": 0.01},
    "llm_judge": {"expected": "Is brief"},
    "polite_tone": {},
    "answers_question": {},
    "same_language": {},
}
CHECKS = [{"kind": kind, **EVERY_CHECK[kind]} for kind in KINDS]


@pytest.fixture
def add(api, path):
    return lambda body: api.post(f"{path}/scenarios", body, expect=201)


@pytest.fixture
def refused(api, path):
    return lambda body: api.invalid("POST", f"{path}/scenarios", body)


def test_a_scenario_is_appended(api, suite, path, add):
    added = [add(scenario("One", title="Z")), add(scenario("Two", title="A"))]
    assert api.get(path)["scenarios"] == suite["scenarios"] + added


def test_put_replaces_the_title_the_description_the_steps_and_the_variables(api, path, add):
    was = add(scenario("One", "Two", description="Old", variables={"a": 1, "b": 2}, tool_variables={"c": 3}))
    api.put(f"{path}/scenarios/{was['id']}", scenario("Three", title="New", variables={"b": 4}))
    now = api.get(f"{path}/scenarios/{was['id']}")
    assert (now["title"], now["description"], [s["input"] for s in now["steps"]]) == ("New", "", ["Three"])
    assert (now["variables"], now["tool_variables"]) == ({"b": 4}, {})


def test_there_is_no_writing_per_step(api, suite, path):
    [written] = suite["scenarios"]
    api.patch(f"{path}/scenarios/{written['id']}", {"title": "New"}, expect=405)
    route = f"{path}/scenarios/{written['id']}/steps/{written['steps'][0]['id']}"
    assert api.send("PUT", route, step("New")).status_code == 404


def test_a_scenario_that_was_read_can_be_sent_back_as_it_is(api, path, add):
    simulation = {"persona": "Hurried", "goal": "A refund", "checks": [contains("a")]}
    mocks = {"refund": [{"arguments": {"order": 7}, "result": {"ok": True}}, {"error": "Down"}]}
    written = add(
        scenario(step("One", *CHECKS), simulation=simulation, tool_mocks=mocks, variables={"a": 1.5})
    )
    suite = api.get(path)
    assert api.put(f"{path}/scenarios/{written['id']}", written) == written
    assert api.get(path) == suite
    whole = {name: suite[name] for name in ("agents", "judge_model", "scenarios")}
    assert api.post(f"{path}/versions", whole)["scenarios"] == suite["scenarios"]
    assert api.invalid("POST", f"{path}/scenarios", written) == ["id"]
    assert api.invalid("PUT", f"{path}/scenarios/{suite['scenarios'][0]['id']}", written) == ["id"]


def test_every_step_gets_an_evt_id_that_a_put_can_keep(api, path, add):
    was = add(scenario("One", "Two"))
    assert all(re.fullmatch("evt_[A-Za-z0-9]+", each["id"]) for each in was["steps"])
    new, kept = api.put(f"{path}/scenarios/{was['id']}", scenario("One", was["steps"][1]))["steps"]
    assert kept == was["steps"][1] and new["id"] not in [each["id"] for each in was["steps"]]


@pytest.mark.parametrize("step_id", ["evt_", "evs_1", "evt_a-b", "evt_é", "evt_a\n", "evt_simulation"])
def test_a_step_id_must_be_one_that_the_server_could_have_made(refused, step_id):
    assert refused(scenario({"id": step_id, "input": "One"})) == ["steps.0.id"]


def test_a_step_id_is_unique_within_its_scenario_only(add, refused):
    one = {"id": "evt_1", "input": "One"}
    assert refused(scenario(one, one)) == ["steps.1.id"]
    assert add(scenario(one))["steps"] == add(scenario(one))["steps"]


def test_a_suite_holds_at_most_32_scenarios_unless_the_operator_raises_that(
    api, suite, path, add, refused, settings
):
    whole = {"agents": suite["agents"], "scenarios": [scenario("One")] * 33}
    assert api.invalid("POST", f"{path}/versions", whole) == ["scenarios"]
    api.post(f"{path}/versions", whole | {"scenarios": whole["scenarios"][1:]})
    assert refused(scenario("One")) == ["scenarios"]
    settings.MAX_SCENARIOS = 33
    add(scenario("One"))


def test_a_scenario_holds_at_most_32_steps(add, refused):
    add(scenario(*["One"] * 32))
    assert refused(scenario(*["One"] * 33)) == refused(scenario()) == ["steps"]


def test_a_step_holds_at_most_16_checks(add, refused):
    add(scenario(step("One", *[contains("a")] * 16)))
    assert refused(scenario(step("One", *[contains("a")] * 17))) == ["steps.0.checks"]


def test_deleting_a_scenario_keeps_the_order_of_the_rest(api, suite, path, add):
    middle, last = add(scenario("Two")), add(scenario("Three"))
    api.delete(f"{path}/scenarios/{middle['id']}", expect=204)
    assert api.get(path)["scenarios"] == [*suite["scenarios"], last]
    api.delete(f"{path}/scenarios/{middle['id']}", expect=404)
    api.put(f"{path}/scenarios/{middle['id']}", middle, expect=404)


def test_every_check_is_required_by_default_and_a_judged_one_passes_from_0_7(add):
    checks = add(scenario(step("One", *CHECKS)))["steps"][0]["checks"]
    assert [check["required"] for check in checks] == [True] * 16
    assert [check["threshold"] for check in checks if "threshold" in check] == [0.7] * 4


def test_a_check_refuses_a_field_of_another_kind(refused):
    strays = ["threshold" if check["kind"] == "max_latency" else "max_seconds" for check in CHECKS]
    checks = [check | {stray: 1} for check, stray in zip(CHECKS, strays, strict=True)]
    assert refused(scenario(step("One", *checks))) == [
        f"steps.0.checks.{n}.{s}" for n, s in enumerate(strays)
    ]


@pytest.mark.parametrize(
    ("pattern", "max_match", "field"),
    [
        ("a", 0, "max_match"),
        ("a", 201, "max_match"),
        ("a{3}", 2, "max_match"),
        (".+", 200, "max_match"),
        (".*", 200, "pattern"),
        ("a?", 1, "pattern"),
        ("$a", 1, "pattern"),
        ("(", 1, "pattern"),
    ],
)
def test_a_pattern_that_can_hit_more_than_max_match_or_nothing_is_422(refused, pattern, max_match, field):
    check = {"kind": "matches_pattern", "pattern": pattern, "max_match": max_match}
    assert refused(scenario(step("One", check))) == [f"steps.0.checks.0.{field}"]


def test_checks_in_the_wrong_place_are_refused_and_not_ignored(refused):
    assert refused(scenario({"input": "One", "check": [contains("a")]})) == ["steps.0.check"]
    assert refused(scenario("One", variables={"checks": [contains("a")]})) == ["variables"]
    assert refused(scenario("One", checks=[contains("a")])) == ["checks"]
    assert refused(scenario(step("One", {"kind": "contains"}))) == ["steps.0.checks.0.kind"]


def test_variables_stand_on_the_scenario_and_not_on_a_step(refused):
    assert refused(scenario({"input": "One", "variables": {"a": 1}})) == ["steps.0.variables"]


@pytest.mark.parametrize("field", ["variables", "tool_variables"])
def test_variables_are_at_most_32_placeholder_names_with_a_text_a_number_or_a_boolean(add, refused, field):
    fit = {"_a1": "x" * 8192, "B": 1.5, "c": True, "d": "007"} | {f"v{n}": n for n in range(28)}
    assert add(scenario("One", **{field: fit}))[field] == fit
    names = [{name: 1} for name in ("1a", "a-b", "", "é", "a\n")]
    values = [{"a": value} for value in (None, [1], {}, "x" * 8193)]
    for unfit in [*names, *values, fit | {"more": 1}, []]:
        assert refused(scenario("One", **{field: unfit})) == [field]


def test_a_value_for_a_name_that_any_tool_declares_secret_is_422_on_that_name(
    api, build, suite, path, add, refused
):
    build.tool("unrelated", variables={"token": {"secret": True}, "region": {}})
    leaking = scenario("One", tool_variables={"region": "eu", "token": "abc"})
    assert refused(leaking) == ["tool_variables.token"]
    assert api.invalid("PUT", f"{path}/scenarios/{suite['scenarios'][0]['id']}", leaking) == [
        "tool_variables.token"
    ]
    for route, body in [("versions", {"agents": suite["agents"]}), ("runs", {})]:
        fields = api.invalid("POST", f"{path}/{route}", body | {"scenarios": [leaking]})
        assert fields == ["scenarios.0.tool_variables.token"]
    add(scenario("One", tool_variables={"region": "eu"}))


@pytest.mark.parametrize("mock", [{}, {"error": None}, {"result": "Done", "error": "Down"}])
def test_a_tool_mock_has_a_result_or_an_error(refused, mock):
    assert refused(scenario("One", tool_mocks={"refund": [mock]})) == ["tool_mocks.refund.0.result"]
