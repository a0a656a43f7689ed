import pytest

from tests.support.detecting import apply, call, counts, load_recorded, plant, turn
from tests.support.model_server import calls
from tests.support.recordings import needs_data

HOURS = "Open from 9 to 17, Monday to Friday"


@pytest.fixture(autouse=True)
def only(analyses):
    analyses.only("repeated_first_call")


def test_the_result_is_proposed_as_an_addition_without_a_model(api, analyses):
    plant(api, 15, "Are you open?", call("opening_hours", HOURS, shop="main", days=7))
    plant(api, 3, "Hello", then=[turn("Are you open?", call("opening_hours", HOURS, days=7, shop="main"))])
    plant(api, 2, "Where is it?", call("track"), call("opening_hours", HOURS, shop="main", days=7))
    analyses.run(), analyses.run()
    [proposal] = analyses.proposals("")
    assert proposal["change"]["instructions_addition"].endswith(HOURS)
    assert proposal["figures"] == {
        "tool": "opening_hours",
        "share": 0.9,
        "turns": 20,
        "calls": 18,
        "calls_saved_per_month": 39,
        "tokens_saved_per_month": None,
    }
    plant(api, 3, "Hello")
    assert counts(analyses.run(), "repeated_first_call") == {"resolved": 1}


def test_a_pinned_prompt_gets_it_and_the_saving_is_counted_in_tokens(api, build, analyses):
    prompt = api.post("/prompts", {"name": "shop", "template": "Help people."})
    agent = build.agent(
        lambda body: "Yes" if body["messages"][-1]["role"] == "tool" else calls(("opening_hours", {})),
        prompt={"id": prompt["id"]},
        tools=[build.tool("opening_hours", lambda _: {"hours": "9 to 17, “every” day"})],
    )
    build.say(agent, "Open?"), build.say(agent, "Open?")
    analyses.configure(min_turns=2, window_days=30)
    analyses.run()
    [proposal] = analyses.proposals()
    assert (proposal["kind"], proposal["figures"]["tokens_saved_per_month"]) == ("prompt_version", 100)
    assert apply(api, proposal)["applied_ref"]["id"] == prompt["id"]


NEAR_MISSES = {
    "under the threshold": [(15, call("opening_hours", HOURS)), (5, call("track"))],
    "too few conversations": [(19, call("opening_hours", HOURS))],
    "other arguments": [(10, call("opening_hours", HOURS, shop=shop)) for shop in "ab"],
    "a result that changes": [(1, call("opening_hours", "Closed")), (19, call("opening_hours", HOURS))],
    "a personal result": [(20, call("profile", '{"first_name": "Yusuf"}'))],
    "personal arguments": [(20, call("plan", "The large plan", phone_number="555-123-2002"))],
    "a call that fails": [(20, call("opening_hours", "Error: down"))],
    "a call that does something": [(20, call("startSession", "The session has begun"))],
    "the date": [(20, call("get_current_date", "4 January"))],
    "a result that says nothing": [(20, call("ping", '{"status": "ok"}'))],
    "a long result": [(20, call("catalogue", "a chair, " * 500))],
}


@pytest.mark.parametrize("planted", NEAR_MISSES.values(), ids=NEAR_MISSES)
def test_a_near_miss_is_left_alone(api, analyses, planted):
    for times, first in planted:
        plant(api, times, "Hello", first, then=[turn("Thanks")])
    assert counts(analyses.run(), "repeated_first_call") == {}
    assert analyses.proposals() == []


def test_what_one_person_always_gets_is_not_for_everyone(api, analyses):
    plant(api, 20, "Hello", call("balance", "There is 12 left"), subject_id="cust-1")
    assert counts(analyses.run(), "repeated_first_call") == {}
    assert analyses.proposals() == []


def test_it_is_skipped_without_tracing(api, analyses):
    api.patch("/organisation", {"tracing_enabled": False})
    assert analyses.run()["checks"]["repeated_first_call"] == {"outcome": "skipped_no_tracing"}


@needs_data
def test_recorded_customer_look_ups_are_no_finding_and_the_channel_list_is(api, analyses):
    airlines = ("tau-bench/tau-airline", "tau2-bench/tau2-airline")
    load_recorded(api, *airlines, "tau2-bench/tau2-telecom", "agentdojo/dojo-slack", "agentdojo/dojo-banking")
    assert counts(analyses.run(), "repeated_first_call") == {}
    assert analyses.proposals() == []
    analyses.only("repeated_first_call", threshold=0.5)
    analyses.run()
    [proposal] = analyses.proposals()
    assert (proposal["target_name"], proposal["figures"]["tool"], proposal["figures"]["calls"]) == (
        "dojo-slack",
        "get_channels",
        43,
    )
    assert "- general\n- random" in proposal["change"]["instructions_addition"]
