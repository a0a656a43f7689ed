"""Every server here repeats the credentials that it was sent. None may come back out of Trialcore."""

import itertools
import json
import logging

from tests.support.dump import database_dump
from tests.support.mcp_server import shop_mcp
from tests.support.model_server import calls, raw
from tests.support.pages import show
from tests.support.running import scenario

# The servers' own libraries run in this process too, and what they log is not ours.
SERVERS = ("mcp.server", "sse_starlette", "uvicorn")


def canary(name):
    return f"canary-{name}-0123456789"


def repeats(status):
    return lambda request: raw(status, {"error": {"message": f"{request.raw_path} {dict(request.headers)}"}})


def test_no_dump_log_answer_or_page_holds_a_credential(api, admin, build, suites, server, database, caplog):
    caplog.set_level(logging.DEBUG)
    secret = {"token": {"secret": True}}
    headers = {"Authorization": "Bearer {{token}}", "X-Key": canary("header")}
    tool_url = server.route("/tool", repeats(500)) + "?token={{token}}"
    tools = [build.tool("find", http={"url": tool_url, "headers": headers}, variables=secret), "shop__whoami"]

    def script(body):
        return str(body["messages"]) if len(body["messages"]) > 1 else calls(*((name, {}) for name in tools))

    server.route("/refusing/chat/completions", repeats(401))
    endpoint = {
        "protocol": "openai",
        "url": server.route("/agent", repeats(500)),
        "api_key": canary("endpoint"),
    }
    with shop_mcp() as (_, url):
        listing = {"variables": secret, "tool_variables": {"token": canary("listing")}}
        api.post("/connectors", {"name": "shop", "url": url, "headers": headers, **listing})
        agents = [
            build.agent(model=build.model(script=script, api_key=canary("model")), tools=tools),
            build.agent(model=build.model(base_url=f"{server.origin}/refusing", api_key=canary("wrong"))),
            build.agent(endpoint=endpoint | {"headers": {"X-Team": canary("team")}}),
        ]
        turn = {"input": "Hi", "tool_variables": {"token": canary("variable")}}
        seen = [api.send("POST", "/responses", turn | {"agent_id": agent["id"]}).text for agent in agents]
        runs = [suites.run(suites.make(agent, scenario("Hi"), name=agent["name"])) for agent in agents]
    assert all("[redacted]" in answer for answer in seen)
    sent = " ".join(str(request.headers) for request in server.requests)
    assert all(canary(name) in sent for name in ("header", "variable", "model", "wrong", "endpoint", "team"))

    lists = ["models", "tools", "connectors", "agents", "responses", "threads", "audit", "events", "usage"]
    lists += [f"agents/{agent['id']}/versions" for agent in agents]
    seen += [json.dumps([runs, *(api.list(f"/{path}") for path in lists)])]
    seen += [api.send("GET", f"/responses/{each['id']}/trace").text for each in api.list("/responses")]
    for run, format in itertools.product(runs, ("json", "csv", "junit")):
        exported = api.send("GET", f"/runs/{run['id']}/export?format={format}")
        assert exported.status_code == 200
        seen.append(exported.text)
    for kind in ("models", "tools", "agents"):
        seen += [show(admin, f"{kind}/{row['id']}") for row in api.list(f"/{kind}")]
    logged = [
        logging.Formatter().format(each) for each in caplog.records if not each.name.startswith(SERVERS)
    ]
    stored = database_dump(database)
    assert "shop__whoami" in stored
    assert [text[:300] for text in (*seen, *logged, stored) if "canary" in text] == []


def test_a_suite_refuses_the_value_of_a_secret_variable(api, build, suites):
    agent = build.agent(tools=[build.tool("find", variables={"token": {"secret": True}})])
    body = {"scenarios": [scenario("Hi", tool_variables={"token": canary("suite")})]}
    problem = api.post(f"/evaluations/{suites.make(agent)['id']}/versions", body, expect=422)
    assert "canary" not in json.dumps(problem)


def test_stored_credentials_never_follow_an_address_to_another_host(api, build):
    here, there, headers = "https://a.example.com/x", "https://b.example.com/x", {"X-Key": canary("header")}
    tool = api.post("/tools", {"name": "find", "http": {"url": here, "headers": headers}})
    assert api.invalid("PATCH", f"/tools/{tool['id']}", {"http": {"url": there}}) == ["http.headers"]
    endpoint = {"protocol": "openai", "url": here}
    path = f"/agents/{build.agent(endpoint=endpoint | {'api_key': canary('key')})['id']}"
    for change in ({"url": there}, {"preview_hosts": ["b.example.com"]}):
        assert api.invalid("PATCH", path, {"endpoint": endpoint | change}) == ["endpoint.api_key"]
