"""A name that only its conversation gives away is gone from every part of it that is used on its own."""

import json

import pytest

from tests.support.detecting import answering, call, labelling, plant, questions, shown, talk
from tests.support.model_server import calls, echo
from tests.support.traffic import load

RECORD = json.dumps({"first_name": "Hope", "last_name": "Winter"})
NOTHING = {"explanation": "It fails.", "rule": None, "one_problem": True}
NO_TOOL = {"explanation": "It lacks one.", "tool": None, "request": None}


@pytest.fixture(autouse=True)
def _reading(api, analyses):
    api.patch("/organisation", {"tracing_enabled": True})
    analyses.configure(min_turns=5)
    replies = {"labels": labelling(lambda _: None), "scenarios": {"scenarios": []}}
    analyses.model(answering(rule=NOTHING, request=NO_TOOL, **replies))


def told(analyses, server, check):
    """All that the model was asked, and all that the proposals say."""
    analyses.only(check)
    analyses.run()
    assert analyses.proposals() and questions(server)
    return json.dumps([questions(server), analyses.proposals()]).lower()


@pytest.mark.parametrize("check", ["failing_tool", "recurring_failure"])
def test_the_cause_of_an_error(api, analyses, server, check):
    failing = call("pay", "Error: no credit left for hope winter (bluebird)")
    plant(api, 6, "Pay my bill", call("who", RECORD), failing, subject_id="bluebird")
    said = told(analyses, server, check)
    assert "no credit left" in said
    assert "winter" not in said and "bluebird" not in said


def test_the_words_that_name_a_need(api, build, analyses, server):
    def searches(body):
        last = body["messages"][-1]["role"]
        return calls(("bluebird_voucher", {})) if last == "user" else echo(body)

    agent = build.agent(searches, tools=[build.tool("idle")])
    for _ in range(6):
        api.for_subject("bluebird").post(
            "/responses", {"agent_id": agent["id"], "input": "A voucher, please"}
        )
    told(analyses, server, "missing_tool")
    assert shown(questions(server)[-1])["need"] == ["voucher"]


def test_the_words_that_name_a_complaint(api, analyses, server):
    feedback = {"rating": "down", "comment": "winter wants a proper refund"}
    plant(api, 6, "A refund, please", call("who", RECORD), feedback=feedback)
    said = told(analyses, server, "recurring_failure")
    assert "refund" in said and "winter" not in said


def test_a_name_in_the_metadata_of_the_conversation(api, analyses, server):
    plant(api, 6, "winter asks to pay", call("pay", "Error: no credit"), last_name="Winter")
    said = told(analyses, server, "failing_tool")
    assert "asks to pay" in said and "winter" not in said


def test_a_name_in_the_system_message(api, analyses, server):
    lines = [talk("The Cook family asks to pay", call("pay", "Error: no credit")) for _ in range(6)]
    system = {"role": "system", "content": "Be brief.\nCustomer name: Summer Cook"}
    load(api, *(line | {"messages": [system, *line["messages"]]} for line in lines))
    said = told(analyses, server, "failing_tool")
    assert "asks to pay" in said and "cook" not in said and "be brief" not in said


def test_a_name_that_only_a_call_before_the_first_message_reveals(api, analyses, server):
    lines = [talk("winter asks to pay", call("pay", "Error: no credit")) for _ in range(6)]
    load(api, *(line | {"messages": [*call("who", RECORD), *line["messages"]]} for line in lines))
    said = told(analyses, server, "failing_tool")
    assert "asks to pay" in said and "who(" in said and "winter" not in said


def test_a_name_in_the_calls_of_a_turn_that_has_no_trace(api, analyses, server):
    api.patch("/organisation", {"tracing_enabled": False})
    plant(api, 6, "winter asks to pay", call("pay", "Error: no credit", last_name="Winter"))
    api.patch("/organisation", {"tracing_enabled": True})
    said = told(analyses, server, "failing_tool")
    assert "asks to pay" in said and "winter" not in said


def test_the_calls_that_an_external_agent_reports_are_read_and_shown(build, analyses, server):
    made = {"name": "pay", "arguments": {"last_name": "Winter"}, "error": "No credit"}
    url = server.route("/chat", lambda _: {"text": "Sorry.", "calls": [made]})
    paths = {"answer_path": "text", "tool_calls_path": "calls"}
    agent = build.agent(endpoint={"protocol": "http", "url": url, "request": {"q": "{{input}}"}, **paths})
    for _ in range(6):
        build.say(agent, "winter asks to pay")
    told(analyses, server, "failing_tool")
    assert shown(questions(server)[-1])["conversations"][0] == [
        {"role": "user", "text": "<PERSON_1> asks to pay"},
        {"role": "assistant", "calls": ['pay({"last_name": "<PERSON_1>"})']},
        {"role": "tool", "text": "No credit", "failed": True},
        {"role": "assistant", "text": "Sorry."},
    ]


@pytest.mark.parametrize("check", ["failing_tool", "recurring_failure"])
def test_the_name_of_a_tool(api, analyses, server, check):
    analyses.configure(pseudonymisation={"extra_terms": ["Heron"]})
    plant(api, 6, "Pay my bill", call("heronStatus"), call("GET /bills/jo@example.com", "Error: gone"))
    said = told(analyses, server, check)
    assert "<term_1>_status" in said and "get /bills/<email_1>" in said
    assert "heron" not in said and "example.com" not in said
    analyses.run()
    assert len(analyses.proposals("")) == 1
