import pytest

from tests.support.detecting import answering, apply, call, counts, plant, questions, skill_add

LOAD = call("load_skill", "The skill", name="returns")
BODY = "1. Ask for the order.\n2. Point to https://example.com/returns."
REWRITE = {"explanation": "It forgets the label.", "body": f"{BODY}\n3. Send a return label."}


@pytest.fixture
def skill(api, build, analyses):
    analyses.only("failing_skill")
    skill = skill_add(api, "returns", BODY)
    build.agent(name="support", skills=[{"id": skill["id"]}])
    return skill


def traffic(api, bad=6, other_bad=1):
    plant(api, bad, "I would like to send these blue shoes back to you", LOAD, feedback="down")
    plant(api, 20 - bad, "A return, please", LOAD)
    plant(api, other_bad, "Hello", feedback="down")
    plant(api, 10 - other_bad, "Hello")


def test_it_is_rewritten_with_its_front_matter_and_its_own_link_kept(api, analyses, skill):
    traffic(api)
    analyses.model(answering(body=REWRITE))
    analyses.run(), analyses.run()
    [proposal] = analyses.proposals("")
    figures = {name: proposal["figures"][name] for name in ("skill", "share", "turns", "other_share")}
    assert figures == {"skill": "returns", "share": 0.3, "turns": 20, "other_share": 0.1}
    assert proposal["change"]["skill_md"].endswith(f"owner: support\n---\n\n{REWRITE['body']}\n")
    assert apply(api, proposal)["applied_ref"]["id"] == skill["id"]
    plant(api, 20, "A return, please", LOAD)
    analyses.run()
    assert analyses.proposals() == []


def test_with_no_other_turns_their_share_is_unknown(api, analyses, skill):
    plant(api, 20, "A return, please", LOAD, feedback="down")
    analyses.run()
    assert analyses.proposals()[0]["figures"]["other_share"] is None


def test_without_a_model_it_has_figures_until_the_problem_is_gone(api, analyses, skill):
    traffic(api)
    analyses.run()
    assert [(each["kind"], each["change"]) for each in analyses.proposals()] == [("skill_rewrite", None)]
    plant(api, 5, "A return, please", LOAD)
    assert counts(analyses.run(), "failing_skill") == {"resolved": 1}


@pytest.mark.parametrize(
    ("bad", "other_bad"), [(4, 1), (6, 3)], ids=["under the threshold", "no worse than others"]
)
def test_a_near_miss_is_left_alone(api, analyses, skill, bad, other_bad):
    traffic(api, bad, other_bad)
    assert counts(analyses.run(), "failing_skill") == {}
    assert analyses.proposals() == []


@pytest.mark.parametrize(
    ("body", "count"),
    [
        (None, "no_draft"),
        (BODY, "no_draft"),
        ("", "no_answer"),
        (7, "no_answer"),
        (f"{BODY}\n3. Ask <PERSON_1>.", "about_a_person"),
        (f"{BODY}\n3. Mail refunds@example.com.", "about_a_person"),
        (f"{BODY}\nI would like to send these blue shoes back to you", "too_close_to_source"),
    ],
)
def test_an_unfit_rewrite_is_dropped_and_counted(api, analyses, skill, body, count):
    traffic(api)
    analyses.model(answering(body=REWRITE | {"body": body}))
    assert counts(analyses.run(), "failing_skill") == {count: 1}
    assert analyses.proposals()[0]["change"] is None


def test_a_skill_too_long_to_rewrite_whole_costs_no_call(api, server, analyses):
    skill_add(api, "returns", "Ask again. " * 1200)
    traffic(api)
    analyses.only("failing_skill"), analyses.model(answering(body=REWRITE))
    assert (counts(analyses.run(), "failing_skill"), questions(server)) == ({"not_rewritable": 1}, [])


def test_a_newer_version_is_not_rewritten_for_the_faults_of_the_pinned_one(api, analyses, skill):
    api.patch(f"/skills/{skill['id']}", {"skill_md": f"{skill['skill_md']}\n3. Smile."})
    traffic(api)
    analyses.model(answering(body=REWRITE))
    analyses.run()
    [proposal] = analyses.proposals()
    assert proposal["change"] is None
    assert "Pin version 2" in proposal["rationale"]
