"""What an analysis applies by itself, and what it leaves to a person."""

import pytest

from tests.support.planting import CHECK, apply, decide, path

LEARNED = "episode_patterns"


def levels(desk, **chosen):
    desk.analyses.configure(apply_level=chosen)


def counted(desk, check=CHECK):
    result = desk.analysis["checks"][check]
    return result["auto_applied"], result["auto_apply_refused"]


def learned(desk):
    skill, change, _ = desk.example("skill_create")
    pin = ("support", "agent_version", desk.agent, {"add_skills": ["returns"]})
    desk.propose(change, "skill_create", skill, check=LEARNED, more=[pin])
    return desk.analyses.proposals("")


def test_at_propose_nothing_is_applied_and_both_counts_are_zero(desk):
    proposal = desk.propose()
    assert (proposal["status"], proposal["auto_apply_refused"], counted(desk)) == ("open", None, (0, 0))


@pytest.mark.parametrize("level", ["draft", "publish"])
@pytest.mark.parametrize(
    "kind", ["agent_version", "prompt_version", "agent_create", "skill_rewrite", "skill_create"]
)
def test_draft_writes_a_draft_and_publish_publishes_it(admin, desk, kind, level):
    levels(desk, **{kind: level})
    target, change, _ = desk.example(kind)
    proposal = admin.get(path(desk.propose(change, kind, target)))
    made = proposal["applied_ref"]
    assert (proposal["status"], proposal["decided_by"], counted(desk)) == ("applied", "auto", (1, 0))
    assert made["draft"] is (level == "draft")
    version = admin.get(f"/{made['kind']}s/{made['id']}/versions/{made['version']}")
    assert version["status"] == {"draft": "draft", "publish": "published"}[level]


def test_a_shared_fact_at_publish_is_created(api, desk):
    levels(desk, memory_shared_fact="publish")
    store, change, _ = desk.example("memory_shared_fact")
    made = desk.propose(change, "memory_shared_fact", store)["applied_ref"]
    assert api.get(f"/memory/{made['id']}")["text"] == change["text"]


def test_the_audit_trail_says_auto(api, desk):
    levels(desk, agent_version="draft")
    desk.propose()
    [event] = api.list("/audit?action=improvements.proposal.applied")
    assert event["details"] == {"auto": True}


def test_it_applies_an_open_proposal_that_it_refreshes_but_never_an_accepted_or_dismissed_one(api, desk):
    for key in ("open", "accepted", "dismissed"):
        desk.plant({"instructions_addition": key}, key=key)
    desk.analyse()
    for proposal in desk.analyses.proposals()[1:]:
        decide(api, proposal, proposal["figures"]["tool"])
    levels(desk, agent_version="draft")
    assert desk.analyse()["auto_applied"] == 1
    assert desk.statuses() == ["applied", "accepted", "dismissed"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"instructions_addition": "Ask <PERSON_1>."}, "has_placeholders"),
        (None, "no_change"),
        ({"instructions": "All new."}, "replaces_instructions"),
        ({"add_skills": ["unknown"]}, "not_applicable"),
    ],
)
def test_a_refusal_writes_nothing_and_leaves_the_proposal_open_with_the_reason(admin, desk, change, reason):
    levels(desk, agent_version="publish")
    proposal = desk.propose(change)
    assert (proposal["status"], proposal["auto_apply_refused"], counted(desk)) == ("open", reason, (0, 1))
    assert len(admin.list(f"/agents/{desk.agent['id']}/versions")) == 1


def test_replacing_all_instructions_is_written_at_draft(desk):
    levels(desk, agent_version="draft")
    assert desk.propose({"instructions": "All new."})["applied_ref"]["draft"]


def test_a_target_that_an_earlier_proposal_changed_is_target_changed(desk):
    levels(desk, prompt_version="publish")
    prompt, _, _ = desk.example("prompt_version")
    for key in ("One", "Two"):
        desk.plant({"template": key}, "prompt_version", prompt, key=key)
    desk.analyse()
    assert [each["auto_apply_refused"] for each in desk.analyses.proposals("")] == [None, "target_changed"]


def test_it_acts_under_the_organisations_policy_and_tries_again_next_time(api, admin, desk):
    proposal = desk.propose({"add_tools": [desk.build.tool("refund")]})
    levels(desk, agent_version="draft")
    admin.patch("/organisation", {"policy": {"tools": ["track"]}})
    desk.analyse()
    assert api.get(path(proposal))["auto_apply_refused"] == "policy_denied"
    admin.patch("/organisation", {"policy": {"tools": ["*"]}})
    desk.analyse()
    assert (desk.statuses(), api.get(path(proposal))["auto_apply_refused"]) == (["applied"], None)


def test_it_acts_with_the_organisations_capabilities(api, admin, desk):
    prompt, change, _ = desk.example("prompt_version")
    proposal = desk.propose(change, "prompt_version", prompt)
    levels(desk, prompt_version="draft")
    admin.patch("/organisation", {"capabilities": ["improvements", "agents", "management"]})
    desk.analyse()
    assert api.get(path(proposal))["auto_apply_refused"] == "capability_missing"


@pytest.mark.parametrize("by_hand", [False, True])
def test_the_reason_is_null_once_a_person_has_applied_it(api, desk, by_hand):
    levels(desk, agent_version="publish")
    proposal = desk.propose({"instructions": "All new."})
    applied = decide(api, proposal, "applied") if by_hand else apply(api, proposal)
    assert applied["auto_apply_refused"] is None


@pytest.mark.parametrize("level", ["draft", "publish"])
def test_it_applies_a_learned_skill_but_leaves_the_agent_version_to_a_person(desk, level):
    levels(desk, skill_create="publish", agent_version=level)
    skill, pin = learned(desk)
    assert (skill["status"], pin["status"], pin["auto_apply_refused"]) == ("applied", "open", "learned_skill")
    assert counted(desk, LEARNED) == (1, 1)


def test_it_pins_a_learned_skill_only_once_a_person_has_applied_and_published_it(api, admin, desk):
    levels(desk, agent_version="publish")
    skill, pin = learned(desk)
    made = apply(admin, skill)["applied_ref"]
    desk.analyse()
    assert api.get(path(pin))["auto_apply_refused"] == "learned_skill"
    admin.post(f"/skills/{made['id']}/versions/1/publish")
    desk.analyse()
    assert api.get(f"/agents/{desk.agent['id']}")["skills"] == [{"id": made["id"], "version": 1}]


@pytest.mark.parametrize("withdrawn", [{"enabled": False}, {"apply_level": {"agent_version": "propose"}}])
def test_leave_that_is_withdrawn_during_an_analysis_publishes_nothing(api, desk, withdrawn):
    levels(desk, agent_version="publish")
    proposal = desk.propose(share=lambda _: api.patch("/improvements/settings", withdrawn) and 0.3)
    assert (proposal["status"], api.get(f"/agents/{desk.agent['id']}")["version"]) == ("open", 1)
