"""Runs of other shapes than the peers' workload, on an instant scripted model in this process."""

import time

from tests.benchmarks import kit
from tests.support.instance import running
from tests.support.model_server import ScriptedServer, calls

CHECKS = [{"kind": "contains_text", "expected": "e"}, {"kind": "polite_tone"}]
LONG = "Here is the answer. " * 5_000


def measure():
    with ScriptedServer() as server, running(env={"CORE_MAX_SCENARIOS": "1000"}) as instance:
        agents = _agents(instance, server)
        capped = {"name": "capped", "capabilities": ["threads"], "monthly_cost_cap_eur": 1000}
        shapes = {
            "32 x 8": {},
            "32 x 8, 20 repeats": {"repeats": 20},
            "1,000 x 8": {"scenarios": 1000},
            "32 x 8, 100 kB answers": {"agent": "long"},
            "32 x 8, a real tool call in each turn": {"agent": "tools"},
            "32 x 8, an external agent": {"agent": "external"},
            "32 x 8, a key with a cap": {"run_as_key_id": instance.api("POST", "/keys", capped)["id"]},
        }
        return {name: _timed(instance, server, agents, **shape) for name, shape in shapes.items()}


def _agents(instance, server):
    server.script("long", lambda _: LONG)
    server.script(
        "tools", lambda body: calls(("find", {})) if body["messages"][-1]["role"] == "user" else "Here"
    )
    for name in ("plain", "long", "tools"):
        model = {"provider": "openai", "base_url": server.url, "input_price_eur": 1, "output_price_eur": 2}
        instance.api("POST", "/models", {"name": name, **model})
    http = {"url": server.route("/find", lambda _: {"found": True})}
    instance.api("POST", "/tools", {"name": "find", "description": "Find", "http": http})
    agents = {
        "plain": {"model": "plain"},
        "long": {"model": "long"},
        "tools": {"model": "tools", "tools": ["find"]},
        "external": {"endpoint": {"url": f"{server.url}/chat/completions", "protocol": "openai"}},
    }
    return {
        name: instance.api("POST", "/agents", {"name": name, **agent})["id"] for name, agent in agents.items()
    }


def _timed(instance, server, agents, agent="plain", scenarios=32, repeats=1, **suite):
    linked = {"agents": [agents[agent]], "judge_model": "plain"}
    path = "/evaluations/" + instance.api("POST", "/evaluations", {"name": "Wide", **linked, **suite})["id"]
    written = [{"title": "A", "steps": [{"input": "Hello there", "checks": CHECKS}] * 8}] * scenarios
    instance.api("POST", f"{path}/versions", {**linked, "scenarios": written})
    server.requests.clear()
    began = time.monotonic()
    run = kit.played(instance, f"{path}/runs", repeats=repeats)
    seconds = time.monotonic() - began
    assert run["status"] == "passed", run
    return {"seconds": round(seconds, 2), "steps a second": round(run["total_steps"] / seconds)}
