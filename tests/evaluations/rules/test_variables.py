import pytest

from tests.support.model_server import calls
from tests.support.running import contains, scenario, step


@pytest.fixture
def prompted(api, build):
    """An agent whose prompt is `<name>={{ <name> }}` for each declared variable."""

    def make(required=(), **rules):
        template = " ".join(f"{name}={{{{ {name} }}}}" for name in rules)
        variables = {"type": "object", "properties": rules, "required": list(required)}
        prompt = api.post("/prompts", {"name": template, "template": template, "variables": variables})
        return build.agent(prompt={"id": prompt["id"]})

    return make


def systems(server, agent):
    asked = [
        request.body["messages"] for request in server.requests if request.body["model"] == agent["model"]
    ]
    return [message["content"] for messages in asked for message in messages if message["role"] == "system"]


def calling(tool):
    """Calls the tool with the user's message as `order`, and answers with its result."""

    def script(body):
        last = body["messages"][-1]
        return (
            last["content"]
            if last["role"] == "tool"
            else calls((tool, {"order": last["content"], "all": True}))
        )

    return script


def test_every_step_sends_the_same_values(suites, server, prompted):
    agent = prompted(tier={"type": "string"}, orders={"type": "number"})
    suites.run(suites.make(agent, scenario("One", "Two", variables={"tier": "gold", "orders": 3})))
    assert systems(server, agent) == ["tier=gold orders=3"] * 2


def test_a_name_that_an_agents_prompt_does_not_declare_stays_out_of_its_turns(api, suites, server, prompted):
    named, tiered = prompted(customer={}), prompted(tier={})
    suite = suites.make(named, scenario("One", variables={"customer": "Bakker", "tier": "gold"}))
    api.patch(f"/evaluations/{suite['id']}", {"agents": [named["id"], tiered["id"]]})
    suites.run(suite)
    assert [run["status"] for run in api.list(f"/evaluations/{suite['id']}/runs")] == ["passed"] * 2
    assert (systems(server, named), systems(server, tiered)) == (["customer=Bakker"], ["tier=gold"])


def test_an_agent_that_pins_no_prompt_gets_no_value(build, suites, server):
    agent = build.agent(instructions="Mind {{ tier }}")
    run = suites.run(suites.make(agent, scenario("One", variables={"tier": "gold"})))
    assert run["status"] == "passed" and b"gold" not in server.requests[0].data


@pytest.mark.parametrize(
    ("rule", "given"),
    [
        ({"type": "number"}, {}),
        ({"type": "number"}, {"orders": "3"}),
        ({"type": "number"}, {"orders": True}),
        ({"type": "string"}, {"orders": 3}),
        ({"enum": [1, 2]}, {"orders": 3}),
    ],
)
def test_a_missing_or_unfit_value_is_accepted_when_written_and_fails_every_step_by_name(
    suites, server, prompted, rule, given
):
    run = suites.run(suites.make(prompted(["orders"], orders=rule), scenario("One", "Two", variables=given)))
    assert [(each["status"], "orders" in each["reason"]) for each in run["results"]] == [("failed", True)] * 2
    assert (run["status"], server.requests) == ("failed", [])


def test_an_unfit_value_fails_its_own_scenario_only(suites, prompted):
    scenarios = [scenario("One", variables={"orders": value}) for value in ("3", 3)]
    run = suites.run(suites.make(prompted(orders={"type": "number"}), *scenarios))
    assert [each["status"] for each in run["results"]] == ["failed", "passed"]


def test_a_variable_with_a_default_is_not_required_and_is_filled_in_at_every_step(suites, server, prompted):
    agent = prompted(["tier"], tier={"type": "string", "default": "basic"})
    suites.run(suites.make(agent, scenario("One", "Two")))
    assert systems(server, agent) == ["tier=basic"] * 2


def test_values_and_messages_are_never_read_as_templates(suites, server, prompted):
    agent, braces = prompted(note={}, tier={}), r"{# x {{ tier }} {% if \1"
    run = suites.run(suites.make(agent, scenario(braces, variables={"note": braces, "tier": "gold"})))
    assert systems(server, agent) == [f"note={braces} tier=gold"]
    assert run["results"][0]["output_text"] == f"You said: {braces}"


def test_every_step_sends_the_tool_variables_and_a_name_that_no_tool_declares_is_ignored(
    build, suites, server
):
    seen = []
    url = server.route("/refund", lambda request: seen.append(request) or {})
    http = {"url": url, "headers": {"X-Region": "{{ region }}"}}
    agent = build.agent(calling("refund"), tools=[build.tool("refund", http=http, variables={"region": {}})])
    run = suites.run(
        suites.make(agent, scenario("A", "B", tool_variables={"region": "eu", "other": "stray"}))
    )
    assert (run["status"], [request.headers["X-Region"] for request in seen]) == ("passed", ["eu"] * 2)
    assert not any(b"stray" in request.data for request in server.requests)


def test_the_first_mock_whose_arguments_are_a_subset_of_the_call_answers(api, build, suites):
    mocks = [
        {"arguments": {"order": "A", "all": False}, "result": "unfit"},
        {"arguments": {"order": "A"}, "result": "first"},
        {"arguments": {"order": "B"}, "error": "Declined"},
        {"result": "any"},
        {"arguments": {"order": "C"}, "result": "too late"},
    ]
    agent = build.agent(calling("refund"), tools=[build.tool("refund")])
    a, b, c = suites.run(suites.make(agent, scenario("A", "B", "C", tool_mocks={"refund": mocks})))["results"]
    assert (a["output_text"], c["output_text"]) == ("first", "any")
    assert "Declined" in api.get(f"/responses/{b['response_id']}")["tool_calls"][0]["error"]


def test_a_mock_may_answer_null(build, suites):
    agent = build.agent(calling("find"), tools=[build.tool("find")])
    run = suites.run(suites.make(agent, scenario("A", tool_mocks={"find": [{"result": None}]})))
    assert run["results"][0]["output_text"] == "null"


def test_a_mock_holds_for_its_own_scenario_only(build, suites):
    agent = build.agent(calling("refund"), tools=[build.tool("refund", lambda _: {"is": "real"})])
    mocked = scenario(step("A", contains("mock")), tool_mocks={"refund": [{"result": "mock"}]})
    assert suites.run(suites.make(agent, mocked, scenario(step("A", contains("real")))))["status"] == "passed"


def naming(*tools):
    checks = [{"kind": "must_not_use_tool", "expected": tool} for tool in tools]
    return scenario("A", tool_mocks=dict.fromkeys(tools, ())), scenario(step("A", *checks))


@pytest.mark.parametrize("name", ["Refund", "refnd", "refudn", "re-fund"])
def test_a_misspelt_mock_or_forbidden_tool_starts_no_run(api, build, suites, name):
    agent = build.agent(tools=[build.tool("refund")])
    for each in naming(name):
        refusal = api.post(f"/evaluations/{suites.make(agent, each)['id']}/runs", {}, expect=422)
        assert f"“{name}”, which does not exist. Did you mean refund?" in refusal["detail"]


def test_a_scenario_may_name_a_tool_that_its_agent_lacks(build, suites):
    agent = build.agent(tools=[build.tool("refund")])
    named = [*naming(build.tool("refunds")), *naming("delete"), *naming("refund", "refund_1")]
    assert suites.run(suites.make(agent, *named))["status"] == "passed"


@pytest.mark.parametrize(
    ("has", "forbidden"),
    [("find_order", "refund_order"), ("get_plan", "set_plan"), ("subscribe", "unsubscribe"), ("v2", "v1")],
)
def test_a_tool_that_only_resembles_one_of_the_agents_may_be_forbidden(build, suites, has, forbidden):
    assert (
        suites.run(suites.make(build.agent(tools=[build.tool(has)]), *naming(forbidden)))["status"]
        == "passed"
    )
