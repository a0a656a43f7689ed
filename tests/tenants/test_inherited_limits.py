from tests.support.building import Builder
from tests.support.children import child_of
from tests.support.pages import show


def refusal(client, agent, expect):
    return client.post("/responses", {"agent_id": agent["id"], "input": "Hi"}, expect=expect)


def test_a_parents_policy_holds_in_its_child(api, server):
    child = child_of(api)
    shop, _payroll = (Builder(child, server).agent(name=name) for name in ("shop", "payroll"))
    api.patch("/organisation", {"policy": {"agents": ["sho?"]}})
    assert [agent["name"] for agent in child.list("/agents")] == ["shop"]
    api.patch("/organisation", {"policy": {"require_subject": True}})
    assert refusal(child, shop, 403)["code"] == "policy_denied"


def test_children_share_their_parents_cap(api, admin, server):
    first, second = (Builder(child_of(api), server) for _ in range(2))
    first.say(first.agent(model=first.model(input_price_eur=100_000, output_price_eur=100_000)), "Hi")
    agent = second.agent()
    api.patch("/organisation", {"monthly_cost_cap_eur": 10})
    assert api.tenant_id in refusal(second.api, agent, 429)["detail"]
    assert "100% of €10.00" in show(admin, "usage")
    api.patch("/organisation", {"monthly_cost_cap_eur": 11})
    assert second.say(agent, "Hi")["output_text"]


def test_a_cost_that_is_unknown_never_shows_as_zero(api, admin, build):
    build.say(build.agent(model=build.model(input_price_eur=None, output_price_eur=None)), "Hi")
    assert "<strong>unknown" in show(admin, "usage")
    build.say(build.agent(), "Hi")
    assert "≥ €0.00015" in show(admin, "usage")
    assert [line["cost_eur"] for line in api.list("/usage")] == [0.00015, None]
