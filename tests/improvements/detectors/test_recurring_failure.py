import pytest

from tests.support.detecting import answering, apply, call, counts, plant, questions, scenarios, shown, turn
from tests.support.running import scenario

VOUCHERS = [
    "My gift voucher does not work at the checkout",
    "The checkout refuses my gift voucher",
    "Why is this gift voucher not accepted at checkout?",
]
OTHERS = ["Where is my parcel?", "When do you open?", "Do you sell chairs?", "Change my delivery address"]
DIAGNOSIS = {
    "one_problem": True,
    "explanation": "It denies that vouchers exist.",
    "rule": "Check the voucher.",
}
DRAFTED = ["I cannot pay with my voucher", "Voucher rejected, now what?", "Can I redeem a present card?"]


@pytest.fixture(autouse=True)
def healthy(api, analyses):
    analyses.only("recurring_failure")
    plant(api, 24, OTHERS)


@pytest.fixture
def vouchers(api):
    plant(api, 3, VOUCHERS, feedback={"rating": "down", "comment": "Useless, says Pieter Jansen"})
    plant(api, 3, VOUCHERS, call("transfer_to_human"))


def test_without_a_model_a_topic_that_ends_badly_has_figures_and_keeps_its_key(api, analyses, vouchers):
    analyses.run()
    [proposal] = analyses.proposals()
    assert (proposal["change"], proposal["figures"]["conversations"]) == (None, 6)
    assert "3 got a thumbs down and 3 went to a person" in proposal["summary"]
    assert {"gift", "voucher", "checkout"} <= set(proposal["figures"]["words"])
    plant(api, 4, "Checkout says gift voucher expired", feedback="down")
    analyses.run()
    assert [(each["id"], each["figures"]["conversations"]) for each in analyses.proposals("")] == [
        (proposal["id"], 10)
    ]


def test_it_proposes_a_rule_and_scenarios_for_the_agents_suite(api, server, suites, analyses, vouchers):
    suite = suites.make(api.list("/agents")[0], scenario("Hello"))
    analyses.model(answering(rule=DIAGNOSIS, scenarios=scenarios(*DRAFTED)))
    analyses.run(), analyses.run()
    rule, tests = analyses.proposals("")
    assert rule["change"] == {"instructions_addition": "Check the voucher."}
    assert (tests["kind"], tests["target_id"]) == ("evaluation_scenarios", suite["id"])
    assert [each["steps"][0]["input"] for each in tests["change"]["scenarios"]] == DRAFTED
    assert apply(api, tests)["applied_ref"]["draft"]
    assert len(questions(server)) == 2
    assert "thumbs down. Useless, says <PERSON_1>" in str(shown(questions(server)[0]))


def test_one_complaint_about_different_requests_is_a_group(api, analyses):
    plant(api, 5, OTHERS, feedback={"rating": "down", "comment": "The tone was rude"})
    analyses.run()
    assert [each["figures"]["words"] for each in analyses.proposals()] == [["tone", "rude"]]


def test_an_error_that_was_never_overcome_is_reported_by_one_check_only(api, analyses):
    plant(api, 20, OTHERS, call("track", "Error: carrier 12 is unknown"))
    analyses.run()
    assert [each["figures"]["cause"] for each in analyses.proposals()] == ["carrier … is unknown"]
    analyses.only("recurring_failure", "failing_tool")
    analyses.run()
    assert [each["check"] for each in analyses.proposals()] == ["failing_tool"]


def test_turns_that_fail_for_one_reason_are_a_group(api, build, analyses):
    agent = build.agent(live_checks=[{"kind": "matches_pattern", "pattern": "said", "max_match": 4}])
    for text in [*OTHERS, "Hello"]:
        api.send("POST", "/responses", {"agent_id": agent["id"], "input": text})
    analyses.configure(min_turns=5)
    analyses.run()
    assert [each["figures"]["cause"] for each in analyses.proposals()] == ["live check … withheld the answer"]


@pytest.mark.parametrize(
    "planting",
    [
        lambda api: plant(api, 4, VOUCHERS, feedback="down"),
        lambda api: plant(api, 8, OTHERS, feedback="down"),
        lambda api: (plant(api, 20, OTHERS, feedback="down"), plant(api, 60, OTHERS)),
        lambda api: (plant(api, 5, VOUCHERS, feedback="down"), plant(api, 60, VOUCHERS)),
        lambda api: plant(
            api, 9, VOUCHERS, call("find", "Error: none"), then=[turn("This one", call("find"))]
        ),
    ],
    ids=["too few", "different causes", "spread evenly", "rare for its topic", "an error that was overcome"],
)
def test_a_near_miss_is_left_alone(api, analyses, planting):
    planting(api)
    assert counts(analyses.run(), "recurring_failure") == {}
    assert analyses.proposals() == []


def test_a_group_in_which_the_model_sees_no_one_problem_is_not_proposed(analyses, vouchers):
    analyses.model(answering(rule=DIAGNOSIS | {"one_problem": False}))
    assert counts(analyses.run(), "recurring_failure") == {"no_draft": 1}
    assert analyses.proposals() == []


def test_scenarios_that_cannot_be_read_do_not_cost_the_rule(analyses, vouchers):
    analyses.model(answering(rule=DIAGNOSIS, scenarios={"scenarios": "none"}))
    assert counts(analyses.run(), "recurring_failure") == {"no_answer": 1}
    assert [each["change"] for each in analyses.proposals()] == [
        {"instructions_addition": "Check the voucher."}
    ]


def test_a_topic_is_found_under_the_words_that_everyone_uses(api, analyses):
    stock = [turn("Certainly, my order number is on the confirmation mail that your shop sent yesterday")]
    plant(api, 160, OTHERS, then=stock)
    plant(api, 12, VOUCHERS, then=stock, feedback="down")
    analyses.run()
    [proposal] = analyses.proposals()
    assert set(proposal["figures"]["words"]) == {"gift", "voucher", "checkout"}
    assert proposal["summary"].endswith("100% of the requests of this kind, against 0% of all others.")
