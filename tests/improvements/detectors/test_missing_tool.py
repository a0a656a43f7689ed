import pytest

from tests.support.detecting import answering, apply, counts, labelling, plant, questions, shown
from tests.support.model_server import calls, last_user_message

REQUEST = {
    "explanation": "People want to cancel.",
    "tool": None,
    "request": "A tool that ends a subscription.",
}
CANCELS = labelling(lambda item: "cancel a subscription" if "Cancel" in item else None)
NOTHING = labelling(lambda item: None)


@pytest.fixture(autouse=True)
def only(analyses):
    analyses.only("missing_tool")
    analyses.configure(min_turns=5)


def seeking(body):
    """Calls a tool that does not exist, or searches for one, as the user says."""
    asked = last_user_message(body)
    if body["messages"][-1]["role"] == "tool" or asked == "Hello":
        return "Sorry"
    return calls(("cancel_subscription", {}) if asked == "call" else ("search_tools", {"query": asked}))


@pytest.fixture
def agent(build):
    agent = build.agent(seeking, tools=[build.tool("track_parcel")], tool_search=True)
    for text in ("call", "cancel subscription", "track parcel", "Hello", "Hello"):
        build.say(agent, text)
    return agent


@pytest.mark.parametrize("tracing", [True, False])
def test_vain_searches_and_unknown_tools_give_figures_without_a_model(api, analyses, agent, tracing):
    api.patch("/organisation", {"tracing_enabled": tracing})
    analyses.run()
    [proposal] = analyses.proposals()
    assert (proposal["figures"], proposal["change"]) == ({"share": 0.4, "turns": 5, "turns_in_vain": 2}, None)


def test_a_tool_that_the_organisation_has_is_added(api, build, analyses, agent):
    build.tool("end_plan", description="Cancel a subscription")
    analyses.model(answering(labels=NOTHING, request=REQUEST | {"tool": "end_plan"}))
    analyses.run()
    [proposal] = analyses.proposals()
    assert (proposal["kind"], proposal["change"]) == ("agent_version", {"add_tools": ["end_plan"]})
    assert apply(api, proposal)["applied_ref"]["id"] == agent["id"]


def test_a_reply_cannot_add_a_tool_that_does_not_fit_the_need(build, server, analyses, agent):
    build.tool("wire_money")
    analyses.model(answering(labels=NOTHING, request=REQUEST | {"tool": "wire_money", "request": None}))
    assert counts(analyses.run(), "missing_tool") == {"no_draft": 1}
    assert (analyses.proposals()[0]["change"], shown(questions(server)[-1])["candidates"]) == (None, [])


def test_an_act_that_only_the_sample_shows_asks_for_a_connector(api, server, analyses):
    plant(api, 6, "Cancel my subscription")
    plant(api, 14, "When do you open?")
    analyses.model(answering(labels=CANCELS, request=REQUEST))
    analyses.run()
    [proposal] = analyses.proposals()
    assert (proposal["kind"], proposal["figures"]["share"]) == ("connector_request", 0.3)
    assert proposal["change"] == {"description": REQUEST["request"]}
    assert len(shown(questions(server)[0])["items"]) == 2
    api.patch("/organisation", {"analysis_model": None})
    analyses.run()
    assert [each["id"] for each in analyses.proposals()] == [proposal["id"]]


def test_a_share_under_the_threshold_is_left_alone(api, analyses):
    plant(api, 3, "Cancel my subscription")
    plant(api, 17, "When do you open?")
    analyses.model(answering(labels=CANCELS))
    assert counts(analyses.run(), "missing_tool") == {}
    assert analyses.proposals() == []


def test_labels_for_only_a_part_of_the_sample_give_no_share(api, analyses):
    plant(api, 20, ["Cancel my subscription", "When do you open?"])
    analyses.model(answering(labels={"labels": [{"number": n, "label": "cancel"} for n in (1, 1, 77)]}))
    assert counts(analyses.run(), "missing_tool") == {"no_answer": 1}
    assert analyses.proposals() == []


def test_reading_many_agents_leaves_a_call_to_draft_with(api, analyses):
    plant(api, 6, "Cancel my subscription")
    for number in range(10):
        plant(api, 5, "When do you open?", agent=f"quiet-{number}")
    analyses.configure(max_model_calls=10), analyses.model(answering(labels=CANCELS, request=REQUEST))
    assert analyses.run()["checks"]["missing_tool"]["outcome"] == "partial"
    assert [each["kind"] for each in analyses.proposals()] == ["connector_request"]
