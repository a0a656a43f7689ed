from tests.support.clients import Api


def test_a_secret_is_shown_once_and_opens_the_api(api):
    made = api.post("/keys", {"name": "ci", "capabilities": ["agents"]}, expect=201)
    assert Api(api.tenant_id, secret=made["secret"]).get("/organisation")["id"] == api.tenant_id
    assert "secret" not in api.get(f"/keys/{made['id']}")


def test_a_disabled_expired_or_deleted_key_is_unauthenticated(api):
    disabled, expired, deleted = (
        api.with_key(),
        api.with_key(expires_at="2020-01-01T00:00:00Z"),
        api.with_key(),
    )
    api.patch(f"/keys/{disabled.key_id}", {"disabled": True})
    api.delete(f"/keys/{deleted.key_id}", expect=204)
    for client in (disabled, expired, deleted, Api(api.tenant_id)):
        assert client.get("/organisation", expect=401)["code"] == "unauthenticated"


def test_input_is_strict_and_each_wrong_field_is_named(api):
    body = {
        "name": 3,
        "capabilities": ["agents", "root"],
        "policy": {"agent": []},
        "monthly_cost_cap_eur": "1",
    }
    assert api.invalid("POST", "/keys", body) == [
        "name",
        "capabilities.1",
        "policy.agent",
        "monthly_cost_cap_eur",
    ]
    assert api.invalid("POST", "/keys", '{"monthly_cost_cap_eur": 1e999}') == ["monthly_cost_cap_eur"]
    assert api.invalid("PATCH", f"/keys/{api.key_id}", {"name": None}) == ["name"]
    assert api.post("/keys", "{", expect=400)["code"] == "malformed"


def test_the_twin_serves_the_same_view_to_members_only(api, admin, outsider):
    assert admin.get("/keys") == api.get("/keys")
    assert admin.get("") == api.get("/organisation")
    Api(api.tenant_id, user=outsider.as_operator().user).get("/keys", expect=404)


def test_lists_page_newest_first(api):
    made = [api.with_key().key_id for _ in range(3)]
    first = api.get("/keys?limit=2")
    second = api.get(f"/keys?limit=2&cursor={first['next_cursor']}")
    assert [key["id"] for key in first["data"] + second["data"]] == [*reversed(made), api.key_id]
    assert second["next_cursor"] is None
