"""Reading proposals, and deciding on them."""

import pytest

from improvements.proposals.models import Proposal
from runtime.memory.models import Memory
from tests.support.planting import ADDITION, CHECK, decide, path

STATUSES = ["open", "accepted", "dismissed", "applied", "resolved"]
MOVES = {
    "open": {"accepted", "dismissed", "applied"},
    "accepted": {"open", "dismissed", "applied"},
    "dismissed": {"open"},
    "resolved": {"open"},
    "applied": set(),
}


def test_a_proposal_names_its_finding_its_target_and_its_change(api, desk):
    read = api.get(path(desk.propose(rationale="It guesses the number.")))
    assert read["id"].startswith("prop_")
    assert (
        read.items()
        >= {
            "object": "improvement_proposal",
            "check": CHECK,
            "kind": "agent_version",
            "status": "open",
            "target_kind": "agent",
            "target_id": desk.agent["id"],
            "target_name": "support",
            "target_version": 1,
            "title": "The tool lookup often fails",
            "summary": "Three in ten calls fail.",
            "rationale": "It guesses the number.",
            "figures": {"share": 0.3, "turns": 100, "tool": "lookup"},
            "change": ADDITION,
            "has_placeholders": False,
            "decided_by": None,
            "applied_ref": None,
            "auto_apply_refused": None,
        }.items()
    )


def test_the_list_has_a_cursor_and_filters_on_status_check_and_target(api, desk):
    skill, change, _ = desk.example("skill_rewrite")
    first, second = desk.propose(), desk.propose(change, "skill_rewrite", skill, check="unused_skill")
    decide(api, first, "accepted")
    for query, wanted in [
        ("status=accepted", first),
        ("check=unused_skill", second),
        ("target_kind=skill", second),
        (f"target_id={desk.agent['id']}&status=accepted", first),
    ]:
        assert [each["id"] for each in desk.analyses.proposals(query)] == [wanted["id"]]
    page = api.get("/improvements/proposals?limit=1")
    rest = api.get(f"/improvements/proposals?limit=1&cursor={page['next_cursor']}")
    assert [each["id"] for each in page["data"] + rest["data"]] == [second["id"], first["id"]]
    assert api.invalid("GET", "/improvements/proposals?target_kind=tool") == ["target_kind"]


def test_evidence_is_at_most_twenty_turns_newest_first_and_only_ids_and_a_time(api, desk):
    person, body = api.for_subject("cust-118"), {"agent_id": desk.agent["id"], "input": "A secret"}
    turns = [person.post("/responses", body) for _ in range(21)]
    evidence = api.get(path(desk.propose()))["evidence"]
    assert [each["response_id"] for each in evidence] == [turn["id"] for turn in turns[:0:-1]]
    assert evidence[0] | {"observed_at": None} == {
        "response_id": turns[-1]["id"],
        "memory_id": None,
        "thread_id": turns[-1]["thread_id"],
        "subject_id": "cust-118",
        "observed_at": None,
    }
    assert "A secret" in str(api.get(f"/responses/{turns[-1]['id']}/trace"))


def test_evidence_from_memory_has_a_memory_id_and_no_response_id(api, desk):
    store, change, _ = desk.example("memory_shared_fact")
    record = api.for_subject("cust-1").post("/memory", {"store_id": store["id"], "text": "Closes at six."})
    proposal = desk.propose(change, "memory_shared_fact", store, evidence=Memory.objects.all)
    [evidence] = api.get(path(proposal))["evidence"]
    assert (evidence["memory_id"], evidence["response_id"]) == (record["id"], None)
    assert proposal["target_kind"] == "memory_store"
    assert api.get(f"/memory/{evidence['memory_id']}")["text"] == "Closes at six."


def test_change_is_null_when_a_proposal_has_only_figures(desk):
    assert desk.propose(None)["change"] is None


def test_placeholders_are_flagged_and_never_filled_in(desk):
    proposal = desk.propose({"instructions_addition": "Ask <PERSON_1>."})
    assert proposal["has_placeholders"] and proposal["change"] == {"instructions_addition": "Ask <PERSON_1>."}


def test_a_decision_keeps_its_note_and_says_which_key_made_it_and_when(api, desk):
    decided = decide(api, desk.propose(), "accepted", note="Next sprint")
    assert (decided["status"], decided["note"], decided["decided_by"]) == (
        "accepted",
        "Next sprint",
        api.key_id,
    )
    assert decided["decided_at"] >= decided["created_at"]


def test_a_note_is_at_most_a_thousand_characters(api, desk):
    proposal = desk.propose()
    assert api.invalid("PATCH", path(proposal), {"status": "accepted", "note": "é" * 1001}) == ["note"]
    assert len(decide(api, proposal, "accepted", note="é" * 1000)["note"]) == 1000


@pytest.mark.parametrize("start", STATUSES)
def test_only_the_moves_in_the_table_are_allowed_and_only_an_analysis_resolves(api, desk, start):
    proposal = desk.propose()
    for end in STATUSES:
        Proposal.objects.update(status=start)
        answer = decide(api, proposal, end, expect=200 if end in MOVES[start] else 409)
        if end not in MOVES[start]:
            assert answer["detail"] == f"A proposal cannot move from {start} to {end}."


def test_applied_by_patch_is_for_a_change_of_your_own_and_writes_nothing(api, admin, desk):
    assert decide(api, desk.propose(), "applied")["applied_ref"] is None
    assert len(admin.list(f"/agents/{desk.agent['id']}/versions")) == 1


def test_a_finding_with_a_newer_open_proposal_cannot_be_reopened(api, desk):
    desk.analyses.configure(dismiss_quiet_days=0)
    decide(api, older := desk.propose(), "dismissed")
    desk.analyse()
    refusal = decide(api, older, "open", expect=409)
    assert refusal["detail"] == "A newer proposal of the same finding is open; act on that one."
    assert desk.statuses() == ["dismissed", "open"]
