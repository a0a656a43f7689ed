import pytest

from tests.support.detecting import answering, apply, counts, questions, remember

NOTES = ["The Utrecht shop closes at 17:00 on Fridays"] * 3 + [
    "On Fridays the shop in Utrecht closes at 17:00"
] * 2
FACT = {
    "explanation": "It is about the shop.",
    "fact": "Friday's closing time is 17:00 for the branch there.",
}


@pytest.fixture
def store(api, analyses):
    analyses.only("shared_fact")
    analyses.model(answering(fact=FACT))
    return api.post("/memory-stores", {"name": "shop"})


def test_a_fact_of_five_people_is_shared_once(api, server, analyses, store):
    remember(api, store, *NOTES, "Likes green chairs")
    analyses.run(), analyses.run()
    [proposal] = analyses.proposals("")
    assert (proposal["change"], proposal["figures"]) == ({"text": FACT["fact"]}, {"people": 5})
    evidence = api.get(f"/improvements/proposals/{proposal['id']}")["evidence"]
    assert [(bool(each["memory_id"]), each["response_id"]) for each in evidence] == [(True, None)] * 5
    apply(api, proposal)
    analyses.run()
    assert (analyses.proposals(), len(questions(server))) == ([], 1)


@pytest.mark.parametrize(
    ("fifth", "person"),
    [(NOTES[0], 0), (NOTES[0].replace("17", "18"), 4), (NOTES[0].replace("closes", "never closes"), 4)],
    ids=["one person twice", "another figure", "the opposite"],
)
def test_a_near_miss_costs_no_call(api, server, analyses, store, fifth, person):
    remember(api, store, *NOTES[:4])
    remember(api, store, fifth, first=person)
    assert (counts(analyses.run(), "shared_fact"), questions(server)) == ({}, [])


def test_sharing_it_by_hand_resolves_it(api, analyses, store):
    remember(api, store, *NOTES)
    analyses.run()
    api.post("/memory", {"store_id": store["id"], "text": NOTES[-1]})
    assert counts(analyses.run(), "shared_fact") == {"resolved": 1}


@pytest.mark.parametrize(
    ("fact", "count"),
    [
        (None, "no_draft"),
        (["a"], "no_answer"),
        ("Pieter Jansen locks up on Fridays.", "about_a_person"),
        (NOTES[0], "too_close_to_source"),
    ],
)
def test_an_unfit_fact_is_dropped_and_counted(api, analyses, store, fact, count):
    remember(api, store, *NOTES)
    analyses.model(answering(fact=FACT | {"fact": fact}))
    assert counts(analyses.run(), "shared_fact") == {count: 1}
    assert analyses.proposals() == []


def test_it_works_without_tracing_and_proposes_nothing_without_a_model(api, analyses, store):
    remember(api, store, *NOTES)
    model = api.get("/improvements/model")["model"]
    for name, expected in ((None, 0), (model, 1)):
        api.patch("/organisation", {"tracing_enabled": False, "analysis_model": name})
        analyses.run()
        assert len(analyses.proposals()) == expected
