import pytest

from tests.support.detecting import answering, apply, counts, plant, publish, questions, scenarios, shown
from tests.support.model_server import calls
from tests.support.running import scenario

PARCEL = "Could you tell me where my parcel has got to by now?"
DRAFTED = ["My delivery is late", "Has it been shipped?", "Nothing has arrived yet"]


@pytest.fixture
def agent(api, build, analyses):
    analyses.only("evaluation_drafts")
    analyses.model(answering(scenarios=scenarios(*DRAFTED, tool="track", result="On its way")))
    variables = {"type": "object", "properties": {"tier": {"enum": ["gold"]}}, "required": ["tier"]}
    prompt = api.post("/prompts", {"name": "shop", "template": "Tier: {{tier}}", "variables": variables})
    agent = build.agent(name="support", tools=[build.tool("track")], prompt={"id": prompt["id"]})
    plant(api, 20, PARCEL)
    return agent


def test_an_agent_without_a_suite_gets_one_that_runs(api, admin, build, suites, analyses, agent):
    analyses.run(), analyses.run()
    [proposal] = analyses.proposals("")
    assert proposal["change"]["scenarios"][0] == {
        "title": "A case",
        "variables": {"tier": "gold"},
        "tool_mocks": {"track": [{"result": "On its way"}]},
        "steps": [
            {
                "input": DRAFTED[0],
                "checks": [
                    {"kind": "must_use_tool", "expected": "track"},
                    {"kind": "llm_judge", "expected": "The answer helps."},
                ],
            }
        ],
    }
    path = f"/evaluations/{apply(api, proposal)['applied_ref']['id']}"
    publish(admin, path, 1)
    build.server.script(proposal["change"]["judge_model"], lambda _: '{"reason": "Fine.", "score": 1}')
    build.server.script(
        agent["model"],
        lambda body: "Soon" if body["messages"][-1]["role"] == "tool" else calls(("track", {})),
    )
    run = suites.run(api.get(path))
    assert (run["status"], run["score"]) == ("passed", 1)


def test_a_frequent_topic_that_the_suite_lacks_is_added(api, server, suites, analyses, agent):
    suite = suites.make(agent, *(scenario(f"Where is my parcel now, number {n}?") for n in range(5)))
    plant(api, 3, "Do you sell chairs?")
    assert (counts(analyses.run(), "evaluation_drafts"), questions(server)) == ({}, [])
    plant(api, 6, "Cancel my subscription")
    analyses.run()
    [proposal], [topic] = analyses.proposals(), shown(questions(server)[0])["topics"]
    assert (proposal["kind"], proposal["target_id"]) == ("evaluation_scenarios", suite["id"])
    assert topic["conversations"][0][0]["text"] == "Cancel my subscription"


def test_unfit_scenarios_are_dropped_and_counted_one_by_one(analyses, agent):
    personal = [
        "I am <PERSON_1>",
        "Mail jo@example.com",
        "See https://example.com",
        "My order id is 83749201",
    ]
    analyses.model(
        answering(scenarios=scenarios(*DRAFTED, DRAFTED[0], *personal, PARCEL, " ", tool="wire_money"))
    )
    assert counts(analyses.run(), "evaluation_drafts") == {
        "about_a_person": 4,
        "too_close_to_source": 1,
        "not_a_scenario": 1,
    }
    kept = analyses.proposals()[0]["change"]["scenarios"]
    assert [each["steps"][0]["input"] for each in kept] == DRAFTED
    assert "wire_money" not in str(kept)


@pytest.mark.parametrize(("inputs", "count"), [(DRAFTED[:2], "too_few_kept"), ([], "no_draft")])
def test_under_three_scenarios_are_not_proposed(analyses, agent, inputs, count):
    analyses.model(answering(scenarios=scenarios(*inputs)))
    assert counts(analyses.run(), "evaluation_drafts") == {count: 1}
    assert analyses.proposals() == []


def test_too_little_traffic_to_draft_from_is_counted(server, analyses, agent):
    analyses.configure(min_turns=21)
    assert (counts(analyses.run(), "evaluation_drafts"), questions(server)) == ({"too_few_read": 1}, [])
