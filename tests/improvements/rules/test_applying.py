"""Applying each kind of proposal, and the order of its refusals."""

import pytest

from improvements.proposals.models import Proposal
from tenants.policy import CAPABILITIES
from tests.support.children import child_of
from tests.support.clients import at_once
from tests.support.model_server import calls
from tests.support.planting import ADDITION, apply, decide, path, skill_md

PLACEHOLDER = {"instructions": "Ask <PERSON_1>."}


def proposed(desk, kind):
    target, change, _ = desk.example(kind)
    return target, desk.propose(change, kind, target)


def without(api, capability):
    return api.with_key([name for name in CAPABILITIES if name != capability])


def versions(operator, agent):
    return sorted(version["status"] for version in operator.list(f"/agents/{agent['id']}/versions"))


@pytest.mark.parametrize(
    ("kind", "collection", "field", "written"),
    [
        ("agent_version", "agents", "instructions", "Be brief.\n\nAsk for the order number first."),
        ("prompt_version", "prompts", "template", "Be kind.\n\nNever guess."),
        ("skill_rewrite", "skills", "skill_md", skill_md(body="Ask why.")),
    ],
)
def test_a_new_version_is_a_draft_that_keys_use_only_once_published(
    api, admin, desk, kind, collection, field, written
):
    target, proposal = proposed(desk, kind)
    answer, address = api.send("POST", path(proposal, "apply")), f"/{collection}/{target['id']}"
    assert (answer.status_code, answer.get("Location"), answer.json()["status"]) == (201, None, "applied")
    assert answer.json()["applied_ref"] == {"kind": collection[:-1], "id": target["id"], "draft": True}
    assert api.get(address)[field] == target[field]
    api.get(f"{address}/versions/2", expect=404)
    admin.post(f"{address}/versions/2/publish")
    assert api.get(address)[field] == written
    assert api.get(f"{address}/versions/1")[field] == target[field]


@pytest.mark.parametrize(
    ("kind", "collection", "name"),
    [
        ("agent_create", "agents", "billing"),
        ("skill_create", "skills", "returns"),
        ("evaluation_create", "evaluations", "Returns"),
    ],
)
def test_a_new_agent_skill_or_evaluation_is_a_draft_that_a_key_cannot_read(
    api, admin, desk, kind, collection, name
):
    answer = api.send("POST", path(proposed(desk, kind)[1], "apply"))
    made = answer.json()["applied_ref"]
    assert made["draft"] and "version" not in made and "Location" not in answer
    api.get(f"/{collection}/{made['id']}", expect=404)
    admin.post(f"/{collection}/{made['id']}/versions/1/publish")
    assert api.get(f"/{collection}/{made['id']}")["name"] == name


def test_scenarios_go_into_a_draft_of_the_evaluation(api, admin, desk):
    suite, proposal = proposed(desk, "evaluation_scenarios")
    assert apply(api, proposal)["applied_ref"] == {"kind": "evaluation", "id": suite["id"], "draft": True}
    assert api.get(f"/evaluations/{suite['id']}")["scenarios"] == []
    assert len(admin.get(f"/evaluations/{suite['id']}/versions/2")["scenarios"]) == 1


def test_a_shared_fact_is_created_at_once_and_has_a_location(api, desk):
    answer = api.send("POST", path(proposed(desk, "memory_shared_fact")[1], "apply"))
    made = answer.json()["applied_ref"]
    assert (answer["Location"], made["draft"]) == (f"/api/v1/memory/{made['id']}", False)
    record = api.get(f"/memory/{made['id']}")
    assert (record["text"], record["subject_id"]) == ("The shop closes at six.", None)


def test_agent_trimmed_is_the_exception_and_publishes(api, desk):
    answer = api.send("POST", path(proposed(desk, "agent_trimmed")[1], "apply"))
    assert answer["Location"] == f"/api/v1/agents/{desk.agent['id']}/versions/2"
    assert api.get(f"/agents/{desk.agent['id']}")["instructions"] == "Brief."


def test_retiring_a_skill_drafts_each_agent_that_pins_it(api, admin, desk):
    skill, proposal = proposed(desk, "skill_retire")
    second, bystander = desk.build.agent(skills=[{"id": skill["id"]}]), desk.build.agent()
    assert apply(api, proposal)["applied_ref"]["other_ids"] == [second["id"]]
    assert admin.get(f"/agents/{second['id']}/versions/2")["skills"] == []
    assert versions(admin, bystander) == ["published"]


def test_an_agent_version_adds_tools_and_swaps_skills(api, admin, desk):
    desk.skill()
    new = api.post("/skills", {"name": "refunds", "skill_md": skill_md("refunds")})
    change = {
        "add_tools": [desk.build.tool("track")],
        "add_skills": ["refunds"],
        "remove_skills": ["returns"],
    }
    apply(api, desk.propose(change))
    draft = admin.get(f"/agents/{desk.agent['id']}/versions/3")
    assert (draft["tools"], draft["skills"]) == (["track"], [{"id": new["id"], "version": 1}])


def test_an_agent_keeps_the_skill_version_that_it_pinned(api, admin, desk):
    skill, proposal = proposed(desk, "skill_rewrite")
    apply(api, proposal)
    admin.post(f"/skills/{skill['id']}/versions/2/publish")
    assert api.get(f"/agents/{desk.agent['id']}")["skills"] == [{"id": skill["id"], "version": 1}]


def test_a_request_that_names_the_skill_gets_its_new_version_once_published_or_an_older_by_number(
    api, admin, desk
):
    def loaded(name):
        turn = desk.build.say(agent, "Help", skills=[name])
        return "Ask why." in str(api.get(f"/responses/{turn['id']}/trace"))

    agent = desk.build.agent(
        lambda body: (
            "Done" if body["messages"][-1]["role"] == "tool" else calls(("load_skill", {"name": "returns"}))
        )
    )
    skill, proposal = proposed(desk, "skill_rewrite")
    apply(api, proposal)
    assert not loaded("returns")
    admin.post(f"/skills/{skill['id']}/versions/2/publish")
    assert loaded("returns") and not loaded("returns@1")


def test_a_change_in_the_body_takes_the_place_of_the_proposals_own(api, admin, desk):
    applied = apply(api, desk.propose(PLACEHOLDER), {"instructions": "Ask the desk."})
    assert (applied["change"], applied["has_placeholders"]) == ({"instructions": "Ask the desk."}, False)
    assert admin.get(f"/agents/{desk.agent['id']}/versions/2")["instructions"] == "Ask the desk."


def test_an_accepted_proposal_can_be_applied(api, desk):
    decide(api, proposal := desk.propose(), "accepted", note="Soon")
    assert apply(api, proposal)["note"] == "Soon"


def test_twenty_simultaneous_applies_write_once(api, admin, desk):
    proposal, keys = desk.propose(), [api.with_key() for _ in range(20)]
    answers = at_once(20, lambda n: keys[n].send("POST", path(proposal, "apply")).status_code)
    assert sorted(answers) == [201] + [409] * 19
    assert versions(admin, desk.agent) == ["draft", "published"]


def test_it_refuses_in_this_order_and_writes_nothing(api, admin, desk):
    """Every fault is there from the start, and they are mended one at a time."""
    proposal, weak = desk.propose(PLACEHOLDER), without(api, "agents")
    api.patch(f"/agents/{desk.agent['id']}", {"purpose": "Orders"})
    decide(api, proposal, "dismissed")
    change = {"add_skills": ["returns"], "add_tools": ["unknown"], "instructions": "New."}
    change["instructions_addition"] = "Ask <PERSON_1>."

    def refusal(caller, status):
        answer = apply(caller, proposal, change, expect=status)
        return answer["code"], answer["detail"]

    assert refusal(weak, 409) == ("conflict", "A proposal cannot move from dismissed to applied.")
    decide(api, proposal, "open")
    assert refusal(weak, 409)[0] == "not_applicable"
    del change["add_skills"]
    assert refusal(weak, 403)[0] == "capability_missing"
    assert "newer version" in refusal(api, 409)[1]
    del change["instructions"]
    assert "<PERSON_1>" in refusal(api, 422)[1]
    del change["instructions_addition"]
    assert "unknown" in refusal(api, 422)[1]
    assert versions(admin, desk.agent) == ["published"] * 2 and desk.statuses() == ["open"]


def test_no_change_and_a_connector_request_are_not_applicable(api, desk):
    for proposal in (proposed(desk, "connector_request")[1], desk.propose(None, key="figures")):
        assert apply(without(api, "agents"), proposal, expect=409)["code"] == "not_applicable"


@pytest.mark.parametrize(
    ("kind", "capability"),
    [
        ("agent_create", "agents"),
        ("prompt_version", "prompts"),
        ("skill_rewrite", "skills"),
        ("evaluation_scenarios", "evaluations"),
        ("memory_shared_fact", "memory"),
    ],
)
def test_applying_needs_the_capability_of_the_target(api, desk, kind, capability):
    _, proposal = proposed(desk, kind)
    assert capability in apply(without(api, capability), proposal, expect=403)["detail"]
    apply(api.with_key(["improvements", "agents", capability][: 2 + (capability != "agents")]), proposal)


def test_a_newer_version_of_the_target_stops_a_replacement_but_not_an_addition(api, admin, desk):
    replacement, addition = desk.propose({"instructions": "New."}), desk.propose(key="other")
    api.patch(f"/agents/{desk.agent['id']}", {"instructions": "Be warm."})
    assert apply(api, replacement, expect=409)["code"] == "conflict"
    apply(api, addition)
    assert admin.get(f"/agents/{desk.agent['id']}/versions/3")["instructions"].startswith("Be warm.\n\nAsk")


def test_a_change_of_another_kind_or_with_a_placeholder_is_422(api, desk):
    proposal = desk.propose(PLACEHOLDER)
    assert api.invalid("POST", path(proposal, "apply")) == ["change"]
    assert api.invalid("POST", path(proposal, "apply"), {"change": {"skill_md": "x"}}) == ["change.skill_md"]
    assert api.invalid("POST", path(proposal, "apply"), {"change": {"add_skills": 3}}) == [
        "change.add_skills"
    ]


def test_a_change_that_would_change_nothing_is_422(api, desk):
    api.patch(f"/agents/{desk.agent['id']}", {"tools": [desk.build.tool("track")]})
    proposal = desk.propose()
    for change in (
        {"add_tools": ["track"]},
        {"remove_skills": ["returns"]},
        {"instructions": "Be brief."},
        {},
    ):
        assert api.invalid("POST", path(proposal, "apply"), {"change": change}) == ["change"]


def test_a_name_that_the_keys_policy_does_not_allow_is_403(api, desk):
    _, proposal = proposed(desk, "agent_create")
    narrow = api.with_key(policy={"agents": ["support", "billing"]})
    assert apply(narrow, proposal, proposal["change"] | {"name": "hr"}, expect=403)["code"] == "policy_denied"


def test_a_target_that_is_gone_is_404(api, desk):
    prompt, proposal = proposed(desk, "prompt_version")
    api.delete(f"/prompts/{prompt['id']}")
    apply(api, proposal, expect=404)


def test_a_linked_copy_is_409(api, desk):
    child = child_of(api)
    copy = api.post(f"/agents/{desk.agent['id']}/copies", {"organisation_id": child.tenant_id})
    desk.propose()
    Proposal.objects.update(organisation_id=child.tenant_id, agent_id=copy["id"], target_id=copy["id"])
    assert "linked copy" in apply(child, child.list("/improvements/proposals")[0], expect=409)["detail"]


def test_a_name_that_exists_is_409(api, desk):
    _, proposal = proposed(desk, "agent_create")
    desk.build.agent(name="billing")
    assert "taken" in apply(api, proposal, expect=409)["detail"]


def test_a_skill_md_with_another_name_than_the_skill_is_409(api, desk):
    apply(api, proposed(desk, "skill_rewrite")[1], {"skill_md": skill_md("refunds")}, expect=409)


def test_a_definition_that_the_targets_route_refuses_is_422(api, desk):
    _, proposal = proposed(desk, "agent_create")
    assert api.invalid("POST", path(proposal, "apply"), {"change": proposal["change"] | {"model": "none"}})


def test_the_skill_create_comes_before_the_agent_version_that_needs_it(api, admin, desk):
    skill, change, _ = desk.example("skill_create")
    desk.propose(
        change, "skill_create", skill, more=[("a", "agent_version", desk.agent, {"add_skills": ["returns"]})]
    )
    creating, pinning = desk.analyses.proposals()
    assert apply(api, pinning, expect=409)["code"] == "not_applicable"
    made = apply(api, creating)["applied_ref"]
    apply(api, pinning)
    admin.post(f"/skills/{made['id']}/versions/1/publish")
    admin.post(f"/agents/{desk.agent['id']}/versions/2/publish")
    assert api.get(f"/agents/{desk.agent['id']}")["skills"] == [{"id": made["id"], "version": 1}]


def test_nothing_is_overwritten_so_the_previous_version_can_be_pinned_again(api, admin, desk, server):
    apply(api, desk.propose())
    admin.post(f"/agents/{desk.agent['id']}/versions/2/publish")
    for version, told in ((2, True), (1, False)):
        turn = desk.build.say(desk.agent, "Hello", agent_version=version)
        assert (ADDITION["instructions_addition"] in str(api.get(f"/responses/{turn['id']}/trace"))) is told
