import pytest

from tenants.operators.roles import Role
from tenants.policy import CAPABILITIES
from tests.support.children import child_of
from tests.support.pages import send


def test_a_ceiling_holds_for_keys_that_exist_and_for_every_level_below(api):
    grandchild = child_of(child_of(api))
    grandchild.get("/events")
    api.patch("/organisation", {"capabilities": ["management"]})
    assert grandchild.get("/events", expect=403)["code"] == "capability_missing"
    grandchild.post("/keys", {"name": "k", "capabilities": ["agents"]}, expect=403)


def test_a_key_cannot_raise_the_ceiling_but_the_top_administrator_can(api, admin):
    api.patch("/organisation", {"capabilities": ["management"]})
    api.patch("/organisation", {"capabilities": ["management", "agents"]}, expect=403)
    api.patch("/organisation", {"capabilities": []})
    send(admin, "settings/limits", capabilities=CAPABILITIES)
    assert api.get("/organisation")["capabilities"] == list(CAPABILITIES)


@pytest.mark.parametrize(
    "wider",
    [
        {"capabilities": ["management", "agents"]},
        {"policy": None},
        {"policy": {"agents": ["*"]}},
        {"monthly_cost_cap_eur": None},
        {"monthly_cost_cap_eur": 11},
    ],
)
def test_only_the_parent_widens_a_childs_limits(api, wider):
    child = child_of(api, capabilities=["management"], policy={"agents": ["shop-*"]}, monthly_cost_cap_eur=10)
    child.patch("/organisation", wider, expect=403)
    child.as_operator().patch("", wider, expect=403)
    child.patch("/organisation", {"policy": {"agents": ["shop-nl"]}, "monthly_cost_cap_eur": 5})
    api.patch(f"/organisations/{child.tenant_id}", wider)


def test_reserved_key_management_stops_the_childs_keys_and_not_the_parents(api):
    child, key = child_of(api), {"name": "k", "capabilities": []}
    api.patch("/organisation", {"key_management_reserved": True})
    assert child.post("/keys", key, expect=403)["code"] == "policy_denied"
    child.patch("/organisation", {"name": "Free"}, expect=403)
    child.post("/organisations", {"name": "Way round"}, expect=403)
    assert len(child.list("/keys")) == 1
    api.post(f"/organisations/{child.tenant_id}/keys", key)
    api.patch(f"/organisations/{child.tenant_id}/keys/{child.key_id}", {"disabled": True})
    child.get("/organisation", expect=401)


def test_a_child_is_no_way_round_a_keys_own_reach(api):
    narrow = api.with_key(["management"], policy={"agents": ["shop"]})
    narrow.post("/organisations", {"name": "Child", "capabilities": ["traces"]}, expect=403)
    keys = f"/organisations/{api.post('/organisations', {'name': 'Child'})['id']}/keys"
    narrow.post(keys, {"name": "k", "capabilities": ["traces"], "policy": {"agents": ["shop"]}}, expect=403)
    narrow.post(keys, {"name": "k", "capabilities": ["management"]}, expect=403)


def test_children_are_seen_only_from_directly_above(api, outsider):
    child = child_of(api)
    assert [each["parent"] for each in api.list("/organisations")] == [api.tenant_id]
    outsider.get(f"/organisations/{child.tenant_id}/keys", expect=404)
    child.get(f"/organisations/{api.tenant_id}", expect=404)
    child.get(f"/keys/{api.key_id}", expect=404)
    api.as_operator(Role.EDITOR).get("/organisations", expect=403)


def test_nesting_is_limited(api):
    for _ in range(7):
        api = child_of(api)
    assert "8 levels" in api.post("/organisations", {"name": "Too deep"}, expect=409)["detail"]


@pytest.mark.parametrize(
    "wider",
    [
        {"capabilities": ["management", "traces"]},
        {"policy": None},
        {"policy": {"agents": ["sho*"], "require_subject": True}},
        {"policy": {"agents": ["shop-*"]}},
        {"monthly_cost_cap_eur": None},
        {"monthly_cost_cap_eur": 10.01},
        {"expires_at": None},
    ],
)
def test_a_key_makes_and_changes_no_key_with_more_reach(api, wider):
    own = {
        "capabilities": ["management"],
        "policy": {"agents": ["shop-*"], "require_subject": True},
        "monthly_cost_cap_eur": 10,
        "expires_at": "2099-01-01T00:00:00Z",
    }
    narrow = api.with_key(**own)
    before = narrow.get(f"/keys/{narrow.key_id}")
    narrow.post("/keys", {"name": "same", **own})
    narrow.post("/keys", {"name": "wider", **own, **wider}, expect=403)
    narrow.patch(f"/keys/{narrow.key_id}", wider, expect=403)
    narrow.delete(f"/keys/{api.key_id}", expect=403)
    assert narrow.get(f"/keys/{narrow.key_id}") == before
