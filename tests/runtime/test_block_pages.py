"""The pages for models, tools, connectors and memory."""

import re

from tenants.operators.roles import Role
from tests.support.asgi_server import closed_port_url
from tests.support.forms import fill, made_id
from tests.support.mcp_server import shop_mcp
from tests.support.model_server import raw
from tests.support.pages import send, show

KEY = "canary-key-123456"


def test_a_model_is_added_tested_changed_and_deleted(api, admin, server):
    prices = {"input_price_eur": "1", "output_price_eur": "2"}
    model_id = made_id(fill(admin, "models/new", name="small", base_url=server.url, api_key=KEY, **prices))
    assert "small answered" in send(admin, f"models/{model_id}/test", 200).text
    assert [line["cost_eur"] for line in api.list("/usage")] == [0.00015]
    assert KEY not in show(admin, f"models/{model_id}")
    fill(admin, f"models/{model_id}", parameters='{"temperature": 0}')
    server.script("small", lambda _: raw(401, {"error": {"message": f"Wrong key {KEY}"}}))
    assert "Wrong key [redacted]" in send(admin, f"models/{model_id}/test", 200).text
    assert server.requests[-1].headers["Authorization"] == f"Bearer {KEY}"
    assert server.requests[-1].body["temperature"] == 0
    send(admin, f"models/{model_id}/delete")
    assert "No models yet" in show(admin, "models")


def test_a_router_keeps_the_order_of_its_places(api, admin, build):
    first, second = build.model("b"), build.model("a")
    router_id = made_id(fill(admin, "models/new?kind=router", name="both", models__0=first, models__2=second))
    fill(admin, f"models/{router_id}")
    assert api.get(f"/models/{router_id}")["models"] == ["b", "a"]
    assert "b → a" in show(admin, "models")


def test_list_prices_are_offered_in_dollars_and_filled_in_at_the_given_rate(admin):
    page = show(admin, "models/prices?name=mine&upstream_model=gpt-4o-mini&rate=0.5&fill=1")
    assert "OpenAI lists gpt-4o-mini at $0.15 for input and $0.6 for output" in page
    assert re.findall(r'_price_eur" value="(.*?)"', page) == ["0.075", "0.0375", "0.3"]
    assert "OpenRouter" in show(
        admin, "models/prices?name=openai/gpt-4o&base_url=https://openrouter.ai/api/v1"
    )
    assert not show(admin, "models/prices?name=our-own").strip()
    assert not show(admin, "models/prices").strip()


def test_the_deployments_model_is_read_only_and_keeps_its_address(admin, server, settings):
    settings.DEPLOYMENT_MODEL, settings.DEPLOYMENT_MODEL_BASE_URL = "house", server.url
    [model] = admin.list("/models")
    assert server.origin not in show(admin, "models") + show(admin, f"models/{model['id']}")
    assert "house answered" in send(admin, f"models/{model['id']}/test", 200).text
    send(admin, f"models/{model['id']}/delete", 409)


def test_a_tool_with_a_secret_variable(api, admin, build):
    typed = {
        "name": "find",
        "http__url": "https://a.example.com/{{shop}}",
        "http__headers": "X-Key: {{token}}",
    }
    assert "not declared" in fill(admin, "tools/new", 422, **typed).text
    tool_id = made_id(fill(admin, "tools/new", variables="shop", secrets="token", **typed))
    before = api.get(f"/tools/{tool_id}")
    assert before["variables"] == {"shop": {"secret": False}, "token": {"secret": True}}
    fill(admin, f"tools/{tool_id}")
    assert api.get(f"/tools/{tool_id}") == before
    assert "Stored: X-Key" in show(admin, f"tools/{tool_id}")
    agent = build.agent(tools=["find"])
    assert 'type="password" name="tool_variables-token"' in show(admin, f"agents/{agent['id']}")
    assert agent["name"] in send(admin, f"tools/{tool_id}/delete", 409).text
    fill(admin, f"tools/{tool_id}", http__url="")
    assert api.get(f"/tools/{tool_id}")["http"] is None


def test_a_connector_is_added_read_again_and_deleted(api, admin):
    assert (
        "Could not connect"
        in fill(admin, "tools/connectors/new", 422, name="shop", url=closed_port_url()).text
    )
    with shop_mcp() as (shop, url):
        path = f"tools/connectors/{made_id(fill(admin, 'tools/connectors/new', name='shop', url=url))}"
        assert "The server lists 2 tools" in show(admin, path)
        shop.remove_tool("whoami")
        send(admin, f"{path}/refresh")
        [tool] = api.list("/tools")
        assert "orders.status" in show(admin, f"tools/{tool['id']}")
    send(admin, f"{path}/refresh")
    assert "Could not connect" in show(admin, path)
    send(admin, f"{path}/delete")
    assert "No tools yet" in show(admin, "tools")


def test_memory_is_written_filtered_and_deleted(api, admin):
    path = f"memory/{made_id(fill(admin, 'memory/new', name='notes'))}"
    fill(admin, f"{path}/rename", name="facts")
    fill(admin, f"{path}/add", text="Open on Sundays")
    fill(admin, f"{path}/add", text="Prefers post", subject_id="u1")
    assert "Sundays" not in show(admin, f"{path}?subject_id=u1")
    assert "Prefers" not in show(admin, f"{path}?q=sunday")
    own, shared = api.list("/memory")
    fill(admin, f"memory/records/{own['id']}", text="Prefers mail")
    send(admin, f"memory/records/{shared['id']}/delete")
    assert [(each["text"], each["subject_id"]) for each in api.list("/memory")] == [("Prefers mail", "u1")]
    assert "facts" in show(admin, "memory")
    send(admin, f"{path}/delete")
    assert api.list("/memory") == []


def test_an_editor_reads_these_pages_and_changes_nothing(api, build):
    editor = api.as_operator(Role.EDITOR)
    build.model(), build.tool("find")
    [model], [tool], store = (
        api.list("/models"),
        api.list("/tools"),
        api.post("/memory-stores", {"name": "n"}),
    )
    for path in (f"models/{model['id']}", f"tools/{tool['id']}", f"memory/{store['id']}"):
        assert "/delete" not in show(editor, path)
        send(editor, f"{path}/delete", 403)
    for path in ("models/new", "tools/new", "tools/connectors/new", "memory/new"):
        show(editor, path, 403)
    send(editor, f"models/{model['id']}/test", 403)
    send(editor, f"tools/{tool['id']}", 422, description="Mine", http__method="POST")
    assert api.get(f"/tools/{tool['id']}") == tool


def test_a_search_is_plain_text(api, admin, build):
    build.agent(tools=[build.tool("find")])
    store = api.post("/memory-stores", {"name": "notes"})
    api.post("/memory", {"store_id": store["id"], "text": "Open"})
    for path in ("agents", "tools", f"memory/{store['id']}"):
        for text in ("%25", "%00", "%5C"):
            assert "Nothing matches" in show(admin, f"{path}?q={text}")
