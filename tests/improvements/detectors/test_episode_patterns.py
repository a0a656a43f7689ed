import pytest

from tests.support.detecting import answering, apply, counts, publish, questions, remember, skill_add

EPISODES = [
    "Returns go faster when I ask for a photo of the damage first",
    "Asking for a damage photo first made the return go faster",
    "The return was faster once I asked for a photo of the damage",
]
SKILL = {
    "name": "damaged-goods",
    "description": "When: goods arrive #broken",
    "body": "1. Request a picture.",
}
LESSON = {"explanation": "A picture saves time.", "covered_by": None, "skill": SKILL}


@pytest.fixture
def store(api, analyses):
    analyses.only("episode_patterns")
    analyses.model(answering(skill=LESSON))
    return api.post("/memory-stores", {"name": "shop"})


def test_a_lesson_of_three_people_becomes_a_skill_for_the_agents_that_learned_it(
    api, admin, build, analyses, store
):
    agent, _ = build.agent(memory_store=store["id"]), build.agent()
    remember(api, store, *EPISODES, "The customer wanted a green chair", kind="episode")
    analyses.run(), analyses.run()
    skill, pin = analyses.proposals("")
    assert (skill["kind"], pin["target_id"], pin["change"]) == (
        "skill_create",
        agent["id"],
        {"add_skills": ["damaged-goods"]},
    )
    assert api.post(f"/improvements/proposals/{pin['id']}/apply", expect=409)["code"] == "not_applicable"
    made = f"/skills/{apply(api, skill)['applied_ref']['id']}"
    publish(admin, made, 1)
    assert api.get(made)["description"] == SKILL["description"]
    analyses.run()
    assert apply(api, pin)["applied_ref"]["draft"]
    assert analyses.proposals() == []


def test_a_skill_that_covers_the_work_is_rewritten_instead(api, analyses, store):
    skill = skill_add(api, "returns")
    remember(api, store, *EPISODES, kind="episode")
    rewrite = {"explanation": "A step is missing.", "body": "1. Ask for the order.\n2. Request a picture."}
    analyses.model(answering(skill=LESSON | {"covered_by": "returns"}, body=rewrite))
    analyses.run()
    assert [(each["kind"], each["target_id"]) for each in analyses.proposals()] == [
        ("skill_rewrite", skill["id"])
    ]


def test_a_reply_cannot_aim_at_a_skill_about_other_work(api, analyses, store):
    skill_add(api, "payments")
    remember(api, store, *EPISODES, kind="episode")
    analyses.model(answering(skill=LESSON | {"covered_by": "payments", "skill": None}))
    assert counts(analyses.run(), "episode_patterns") == {"no_lesson": 1}
    assert analyses.proposals() == []


def test_three_episodes_of_two_people_cost_no_call(api, server, analyses, store):
    remember(api, store, *EPISODES[:2], kind="episode")
    remember(api, store, EPISODES[2], kind="episode")
    assert (counts(analyses.run(), "episode_patterns"), questions(server)) == ({}, [])


@pytest.mark.parametrize(
    ("change", "count"),
    [
        ({"name": "../x"}, "no_answer"),
        ({"body": "1. Call 06-12345678."}, "about_a_person"),
        ({"description": "For orders of Pieter Jansen"}, "about_a_person"),
        ({"body": EPISODES[0]}, "too_close_to_source"),
    ],
)
def test_an_unfit_skill_is_dropped_and_counted(api, analyses, store, change, count):
    remember(api, store, *EPISODES, kind="episode")
    analyses.model(answering(skill=LESSON | {"skill": SKILL | change}))
    assert counts(analyses.run(), "episode_patterns") == {count: 1}
    assert analyses.proposals() == []
