"""Who reaches the routes: the deployment's switch, capabilities, people, operators and policies."""

import pytest

from runtime.agents.models import Agent
from tenants.operators.roles import Role
from tenants.policy import CAPABILITIES
from tests.support.children import child_of
from tests.support.clients import Api
from tests.support.planting import ADDITION, apply, decide, path

ROUTES = [
    ("GET", "/improvements/settings"),
    ("PATCH", "/improvements/settings"),
    ("GET", "/improvements/model"),
    ("GET", "/improvements/proposals"),
    ("GET", "/improvements/proposals/prop_1"),
    ("PATCH", "/improvements/proposals/prop_1"),
    ("POST", "/improvements/proposals/prop_1/apply"),
    ("GET", "/improvements/analyses"),
    ("POST", "/improvements/analyses"),
    ("GET", "/improvements/analyses/ana_1"),
    ("GET", "/improvements/analyses/ana_1/traces"),
]
OTHERS = [name for name in CAPABILITIES if name != "improvements"]


def statuses(caller):
    return {caller.send(method, route).status_code for method, route in ROUTES}


def test_until_the_deployment_turns_them_on_every_route_is_404(api, admin, settings):
    settings.IMPROVEMENTS_ENABLED = False
    assert statuses(api) == statuses(admin) == {404}


def test_every_route_needs_improvements_on_the_key(api):
    assert statuses(api.with_key(OTHERS)) == {403}


def test_every_route_needs_improvements_in_the_organisations_ceiling(api):
    child = child_of(api)
    api.patch(f"/organisations/{child.tenant_id}", {"capabilities": OTHERS})
    assert statuses(child) == {403}


def test_improvements_alone_reads_decides_and_starts_an_analysis(api, desk):
    proposal, key = desk.propose(), api.with_key(["improvements"])
    assert key.get("/improvements/settings")["enabled"]
    assert len(key.list("/improvements/analyses")) == 1
    assert decide(key, proposal, "accepted")["status"] == "accepted"
    key.post("/improvements/analyses", expect=202)


def test_changing_the_settings_also_needs_management(api):
    api.with_key(["improvements"]).patch("/improvements/settings", {"enabled": True}, expect=403)
    assert api.with_key(["improvements", "management"]).patch("/improvements/settings", {"enabled": True})


def test_reserved_key_management_refuses_a_change_of_the_settings(api, admin):
    child = child_of(api)
    admin.patch("/organisation", {"key_management_reserved": True})
    child.patch("/improvements/settings", {"enabled": True}, expect=403)
    assert child.get("/improvements/settings")["enabled"] is False


def test_a_request_with_a_subject_header_is_403(api):
    assert statuses(api.for_subject("cust-1")) == {403}


def test_a_subject_token_has_no_access(api):
    token = api.post("/subjects/cust-1/tokens", {})
    assert statuses(Api(api.tenant_id, secret=token["token"])) == {403}


@pytest.mark.parametrize(
    ("kind", "named"),
    [("agent_version", "agents"), ("prompt_version", "prompts"), ("skill_rewrite", "skills")],
)
def test_a_key_sees_only_proposals_about_what_its_policy_reaches(api, desk, kind, named):
    target, change, _ = desk.example(kind)
    proposal = desk.propose(change, kind, target)
    narrow = api.with_key(policy={named: ["other"]})
    assert narrow.list("/improvements/proposals") == []
    narrow.get(path(proposal), expect=404)
    decide(narrow, proposal, "dismissed", expect=404)
    apply(narrow, proposal, expect=404)
    assert api.with_key(policy={named: [target["name"]]}).get(path(proposal))["id"] == proposal["id"]


def test_a_key_does_not_see_a_change_to_another_agent_than_the_one_it_was_found_in(api, desk):
    other = desk.build.agent(name="payroll")
    desk.propose(more=[("theirs", "agent_version", other, ADDITION)])
    desk.propose(desk.example("agent_create")[1], "agent_create", Agent(name="billing"), key="topic")
    seen = api.with_key(policy={"agents": ["support"]}).list("/improvements/proposals")
    assert [proposal["target_name"] for proposal in seen] == ["support"]


def test_a_policy_follows_a_target_that_was_renamed(api, desk):
    target, change, _ = desk.example("prompt_version")
    proposal = desk.propose(change, "prompt_version", target)
    api.patch(f"/prompts/{target['id']}", {"name": "secret"})
    api.with_key(policy={"prompts": ["tone"]}).get(path(proposal), expect=404)


def test_another_organisation_sees_nothing(outsider, desk):
    proposal = desk.propose()
    assert outsider.list("/improvements/proposals") == outsider.list("/improvements/analyses") == []
    apply(outsider, proposal, expect=404)
    outsider.get(f"/improvements/analyses/{desk.analysis['id']}/traces", expect=404)


def test_every_route_has_a_twin_with_the_same_answers(api, admin, desk):
    proposal, analysis = desk.propose(), f"analyses/{desk.analysis['id']}"
    routes = ["settings", "model", "proposals", f"proposals/{proposal['id']}", "analyses", analysis]
    for route in [*routes, f"{analysis}/traces"]:
        assert admin.get(f"/improvements/{route}") == api.get(f"/improvements/{route}")
    assert admin.patch("/improvements/settings", {"min_turns": 2})["min_turns"] == 2
    assert decide(admin, proposal, "accepted")["decided_by"] == f"operator:{admin.user.pk}"
    admin.post("/improvements/analyses", expect=202)


def test_the_location_of_a_twins_apply_is_under_its_organisation(admin, desk):
    location = admin.send("POST", path(desk.propose(), "apply"))["Location"]
    assert location == f"/api/v1/tenants/{admin.tenant_id}/agents/{desk.agent['id']}/versions/2"
    assert admin.client.get(location).json()["status"] == "draft"


def test_an_administrator_sets_the_analysis_model_on_the_tenant(api, admin, build):
    admin.patch("", {"analysis_model": (name := build.model())})
    assert api.get("/improvements/model")["model"] == name


@pytest.mark.parametrize(
    ("role", "expected"),
    [
        (Role.VIEWER, [200, 403, 403, 403, 403, 403]),
        (Role.REVIEWER, [200, 200, 201, 403, 403, 403]),
        (Role.EDITOR, [200, 200, 201, 202, 403, 403]),
        (Role.ADMINISTRATOR, [200, 200, 201, 202, 201, 200]),
    ],
)
def test_each_role_reaches_its_own_routes(api, desk, role, expected):
    store, fact, _ = desk.example("memory_shared_fact")
    draft, at_once = desk.propose(), desk.propose(fact, "memory_shared_fact", store, key="fact")
    requests = [
        ("GET", path(draft)),
        ("PATCH", path(draft), {"status": "accepted"}),
        ("POST", path(draft, "apply")),
        ("POST", "/improvements/analyses"),
        ("POST", path(at_once, "apply")),
        ("PATCH", "/improvements/settings", {"min_turns": 3}),
    ]
    operator = api.as_operator(role)
    assert [operator.send(*request).status_code for request in requests] == expected
