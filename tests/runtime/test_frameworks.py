"""The manual's recipes, run as printed: real frameworks on a scripted model, evaluated as external agents."""

import json
import re
from pathlib import Path

import pytest

from runtime.external.recipes import RECIPES
from tests.support.asgi_server import served
from tests.support.model_server import calls
from tests.support.running import contains, scenario, step

PAGE = Path(__file__).parents[2] / "docs" / "agents.md"


def printed(heading, language):
    section = PAGE.read_text().partition(f"### {heading}\n")[2]
    return re.search(rf"```{language}\n(.*?)```", section, re.DOTALL)[1]


def shop_model(body):
    *earlier, last = body["messages"]
    if last["role"] == "tool":
        return last["content"]
    if last["content"].startswith("Find "):
        return calls(("find_order", {"order": last["content"].removeprefix("Find ")}))
    return f"You asked {[message['content'] for message in earlier if message['role'] == 'user']}"


@pytest.mark.parametrize(("heading", "preset"), [("pydantic-ai", "http"), ("LangGraph", "langgraph")])
def test_a_recipe_works_as_printed(api, build, suites, server, monkeypatch, heading, preset):
    environment = {"OPENAI_BASE_URL": server.url, "OPENAI_API_BASE": server.url, "OPENAI_API_KEY": "unused"}
    for name, value in (environment | {"LANGSMITH_TRACING": "false", "NO_PROXY": "127.0.0.1"}).items():
        monkeypatch.setenv(name, value)
    server.script("gpt-4o-mini", shop_model)
    module, endpoint = {"__name__": "shop"}, json.loads(printed(heading, "json"))
    exec(printed(heading, "python"), module)
    assert RECIPES[preset].endpoint.items() <= endpoint.items()

    def finds(order):
        used = {"kind": "must_use_tool", "expected": "find_order", "arguments": {"order": order}}
        unused = {"kind": "must_not_use_tool", "expected": "find_order"}
        return scenario(
            step(f"Find {order}", used, contains(f"Order {order} has shipped")),
            step("What did I ask?", unused, contains(f"You asked ['Find {order}']")),
        )

    with served(module["app"]) as origin:
        agent = build.agent(
            endpoint=endpoint | {"url": endpoint["url"].replace("http://127.0.0.1:9000", origin)}
        )
        run = suites.run(suites.make(agent, finds("7"), finds("8")))
        [refused] = build.say(agent, "Find nothing")["tool_calls"]
    assert [result["status"] for result in run["results"]] == ["passed"] * 4, run["results"]
    assert "integer" in refused["error"]
