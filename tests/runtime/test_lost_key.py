"""After CORE_ENCRYPTION_KEY is lost, whatever held a credential works again once it gets a new one."""

import pytest
from cryptography.fernet import Fernet
from standardwebhooks import Webhook

from tests.support.forms import fill
from tests.support.mcp_server import shop_mcp
from tests.support.model_server import calls
from tests.support.pages import show
from tests.support.running import work

LOST = "another CORE_ENCRYPTION_KEY"


@pytest.fixture
def lose_key(monkeypatch):
    other = Fernet(Fernet.generate_key())
    return lambda: monkeypatch.setattr("tenants.sealed._fernet", lambda: other)


@pytest.fixture
def endpoint(server):
    return {"protocol": "http", "url": server.route("/agent", lambda _: "Hello"), "request": {}}


def is_stuck(api, agent):
    return LOST in api.post("/responses", {"agent_id": agent["id"], "input": "Hi"}, expect=409)["detail"]


@pytest.mark.parametrize(("key", "sent"), [("new-key", "Bearer new-key"), (None, None)])
def test_an_agent_takes_new_credentials_or_none(api, build, server, endpoint, lose_key, key, sent):
    agent = build.agent(endpoint=endpoint | {"api_key": "old-key", "headers": {"X-Team": "old"}})
    lose_key()
    assert is_stuck(api, agent)
    assert api.invalid("PATCH", f"/agents/{agent['id']}", {"endpoint": endpoint}) == ["endpoint.api_key"]
    api.patch(f"/agents/{agent['id']}", {"endpoint": endpoint | {"api_key": key}})
    build.say(agent, "Hi")
    assert server.requests[-1].headers.get("Authorization") == sent


def test_an_agent_is_mended_in_the_console(admin, build, server, endpoint, lose_key):
    agent = build.agent(endpoint=endpoint | {"api_key": "old-key"})
    lose_key()
    path = f"agents/{agent['id']}"
    assert LOST in show(admin, path) and LOST in show(admin, f"{path}/edit")
    fill(admin, f"{path}/edit", endpoint__api_key="new-key")
    admin.post(f"/{path}/versions/2/publish")
    build.say(agent, "Hi")
    assert server.requests[-1].headers["Authorization"] == "Bearer new-key"


def test_a_model_takes_a_new_key(api, admin, build, server, lose_key):
    agent = build.agent(model=build.model(api_key="old-key"))
    lose_key()
    assert is_stuck(api, agent)
    fill(admin, f"models/{api.list('/models')[0]['id']}", api_key="new-key")
    build.say(agent, "Hi")
    assert server.requests[-1].headers["Authorization"] == "Bearer new-key"


def test_a_tool_takes_new_headers(api, admin, build, server, lose_key):
    http = {"url": server.route("/find", lambda _: "Found"), "headers": {"X-Key": "old-key"}}
    tools = [build.tool("find", http=http)]
    agent = build.agent(lambda body: "Done" if body["messages"][1:] else calls(("find", {})), tools=tools)
    lose_key()
    path = f"tools/{api.list('/tools')[0]['id']}"
    assert is_stuck(api, agent) and LOST in show(admin, path)
    fill(admin, path, http__headers="X-Key: new-key")
    build.say(agent, "Hi")
    assert [each.headers["X-Key"] for each in server.requests if each.path == "/find"] == ["new-key"]


def test_a_connector_takes_new_headers(api, admin, lose_key):
    with shop_mcp() as (_, url):
        made = api.post("/connectors", {"name": "shop", "url": url, "headers": {"X-Key": "old-key"}})
        lose_key()
        path, page = f"connectors/{made['id']}", f"tools/connectors/{made['id']}"
        assert LOST in api.post(f"/{path}/refresh", expect=409)["detail"] and LOST in show(admin, page)
        fill(admin, page, headers="X-Key: new-key")
        assert api.post(f"/{path}/refresh")["tools"] == made["tools"]


def test_a_webhook_signs_again_after_a_rotation(api, server, lose_key):
    path = f"/webhooks/{api.post('/webhooks', {'url': server.route('/hook', lambda _: {})})['id']}"
    lose_key()
    api.post(f"{path}/test")
    work()
    assert LOST in api.list(f"{path}/deliveries")[0]["error"]
    secret = api.post(f"{path}/rotate")["secret"]
    api.post(f"{path}/test")
    work()
    [sent] = server.requests
    assert Webhook(secret).verify(sent.data, dict(sent.headers))
