import pytest

from tests.support.detecting import answering, apply, counts, publish, questions

STEPS = "## Refunds\n" + "".join(
    f"{n}. Check step {n} with refunds@example.com before you go on\n" for n in range(16)
)
INSTRUCTIONS = f"You work for a shop. Be kind.\n\n{STEPS}\nNever share an address."
SPAN = {"first": 3, "last": 19, "name": "refunds", "description": "A customer wants money back."}


@pytest.fixture
def agent(build, analyses):
    analyses.only("instruction_procedure")
    analyses.model(answering(procedure={"procedure": SPAN}))
    return build.agent(instructions=INSTRUCTIONS)


def test_the_procedure_moves_word_for_word_and_the_rest_stays(api, admin, server, analyses, agent):
    api.patch("/organisation", {"tracing_enabled": False})
    analyses.run(), analyses.run()
    skill, shorter = analyses.proposals("")
    assert skill["change"]["skill_md"].endswith(f"---\n\n{STEPS}")
    assert shorter["change"] == {
        "add_skills": ["refunds"],
        "instructions": "You work for a shop. Be kind.\n\n"
        "Load the skill refunds first when this applies: A customer wants money back.\n\n"
        "Never share an address.",
    }
    publish(admin, f"/skills/{apply(api, skill)['applied_ref']['id']}", 1)
    assert counts(analyses.run(), "instruction_procedure") == {}
    apply(api, shorter)
    publish(admin, f"/agents/{agent['id']}", 2)
    analyses.run()
    assert (analyses.proposals(), len(questions(server))) == ([], 1)


def test_short_instructions_cost_no_call(server, analyses, agent):
    analyses.only("instruction_procedure", threshold=200)
    assert (counts(analyses.run(), "instruction_procedure"), questions(server)) == ({}, [])


@pytest.mark.parametrize(
    "span",
    [None, SPAN | {"last": 10}, SPAN | {"first": 1, "last": 20}, SPAN | {"first": -18}, SPAN | {"last": 99}],
    ids=["none", "too short", "everything", "before the start", "past the end"],
)
def test_what_is_no_procedure_is_counted(analyses, agent, span):
    analyses.model(answering(procedure={"procedure": span}))
    assert counts(analyses.run(), "instruction_procedure") == {"no_procedure": 1}
    assert analyses.proposals() == []
