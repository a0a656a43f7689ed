import pytest

from tests.support.detecting import answering, apply, call, counts, plant, publish, questions, turn

FIND, CHECK, REFUND = call("find_order"), call("check_policy"), call("refund")
SKILL = {"name": "refunding", "description": "A customer wants money back.", "body": "1. Call find_order."}
PROCEDURE = {"explanation": "Both refund alike.", "skill": SKILL}


@pytest.fixture(autouse=True)
def two_agents(api, build, analyses):
    analyses.only("shared_procedure")
    analyses.model(answering(skill=PROCEDURE))
    for name in ("support", "billing"):
        build.agent(name=name)
        plant(api, 20, "Hello", agent=name)
    plant(api, 4, "Money back", FIND, FIND, CHECK, then=[turn("Yes", REFUND, call("notify"))])


def test_a_sequence_of_two_agents_becomes_one_skill_for_both(api, admin, server, analyses):
    plant(api, 3, "Refund", call("greet"), FIND, CHECK, REFUND, agent="billing")
    analyses.run(), analyses.run()
    skill, *pins = analyses.proposals("")
    assert (skill["figures"]["tools"], skill["figures"]["conversations"]) == (
        ["find_order", "check_policy", "refund"],
        7,
    )
    assert {pin["target_name"]: pin["change"] for pin in pins} == {
        name: {"add_skills": ["refunding"]} for name in ("support", "billing")
    }
    publish(admin, f"/skills/{apply(api, skill)['applied_ref']['id']}", 1)
    for name in ("support", "billing"):
        plant(api, 20, "Refund", FIND, CHECK, REFUND, agent=name)
    analyses.run()
    assert (len(analyses.proposals()), len(questions(server))) == (2, 1)


@pytest.mark.parametrize(
    ("times", "calls", "fields"),
    [
        (2, (FIND, CHECK, REFUND), {}),
        (3, (FIND, CHECK, REFUND), {"feedback": "down"}),
        (3, (call("load_skill", name="refunds"), FIND, CHECK, REFUND), {}),
        (3, (FIND, CHECK), {}),
    ],
    ids=["too rare", "it ends badly", "a skill has it", "too short"],
)
def test_a_near_miss_is_counted_and_left_alone(api, server, analyses, times, calls, fields):
    plant(api, times, "Refund", *calls, agent="billing", **fields)
    assert (counts(analyses.run(), "shared_procedure"), questions(server)) == ({"too_few_agents": 1}, [])


def test_calls_that_only_follow_each_other_are_no_procedure(api, analyses):
    plant(api, 3, "Refund", FIND, CHECK, REFUND, agent="billing")
    analyses.model(answering(skill=PROCEDURE | {"skill": None}))
    assert counts(analyses.run(), "shared_procedure") == {"no_procedure": 1}
    assert analyses.proposals() == []
