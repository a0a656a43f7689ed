"""A conversation's tools are indexed, and PostgreSQL refuses an index entry of a few kilobytes."""

from tests.support.model_server import calls
from tests.support.traffic import line, load, tool_use, user

LONG = "".join(map(chr, range(0x4E00, 0x6E00)))


def test_a_name_that_a_model_makes_up_loses_no_turn(build):
    agent = build.agent(lambda body: "Done" if body["messages"][-1]["role"] == "tool" else calls((LONG, {})))
    turn = build.say(agent, "Hi")
    assert (turn["output_text"], turn["tool_calls"][0]["name"]) == ("Done", LONG[:200])


def test_a_name_that_an_external_agent_reports_loses_no_turn(build, server):
    url = server.route("/chat", lambda _: {"text": "Done", "calls": [{"name": LONG}]})
    paths = {"answer_path": "text", "tool_calls_path": "calls", "reports_tool_calls": True}
    agent = build.agent(endpoint={"protocol": "http", "url": url, "request": {"q": "{{input}}"}, **paths})
    assert build.say(agent, "Hi")["tool_calls"][0]["name"] == LONG[:200]


def test_an_imported_name_costs_no_line(api):
    report = load(api, line("a", user("Hi"), *tool_use(LONG, "Error: no")), line("b"))
    assert (report["imported"], report["errors"]) == (2, [])
