"""The user messages of ten recorded conversations, against a real model as agent and as judge.

Set BENCH_MODEL and BENCH_MODEL_URL (a Chat Completions server). It shows that the protocol, the token counts
and the verdicts hold against a server that we did not write, and nothing about the model's quality.
"""

import os
import time
from collections import Counter

from tests.support.instance import running
from tests.support.recordings import DATA, airline_conversations

CHECKS = [{"kind": "answers_question"}, {"kind": "requires_pattern", "pattern": r"\w"}]


def measure():
    if not (os.environ.get("BENCH_MODEL_URL") and DATA.is_dir()):
        return {"skipped": "it needs BENCH_MODEL, BENCH_MODEL_URL and ../shared/data"}
    with running() as instance:
        path, began = f"/evaluations/{_suite(instance)}/runs", time.monotonic()
        [run] = instance.api("POST", path, {})["data"]
        while run["finished_at"] is None:
            time.sleep(0.5)
            run = instance.api("GET", f"{path}/{run['id']}")
        seconds, lines = time.monotonic() - began, instance.api("GET", "/usage?limit=200")["data"]
    judged = [result["checks"][0] for result in run["results"]]
    return {
        "seconds": round(seconds),
        "run": {name: run[name] for name in ("status", "reason", "score", "total_steps")},
        "steps": Counter(result["status"] for result in run["results"]),
        "judged checks": Counter(check["outcome"] for check in judged),
        "why they errored": Counter(
            check["reason"][:90] for check in judged if check["outcome"] == "errored"
        ),
        "model calls": len(lines),
        "tokens": {name: sum(line[name] for line in lines) for name in ("input_tokens", "output_tokens")},
    }


def _suite(instance):
    server = {"base_url": os.environ["BENCH_MODEL_URL"], "upstream_model": os.environ["BENCH_MODEL"]}
    for name, limit in (("agent", 80), ("judge", 300)):
        limits = {"parameters": {"max_tokens": limit, "temperature": 0}, "max_concurrency": 1}
        instance.api("POST", "/models", {"name": name, "provider": "openai", **server, **limits})
    agent = {"name": "airline", "model": "agent", "instructions": "You help the customers of an airline."}
    agents = [instance.api("POST", "/agents", agent)["id"]]
    scenarios = [
        {
            "title": f"Task {number}",
            "steps": [{"input": turn[0]["content"], "checks": CHECKS} for turn in turns],
        }
        for number, turns in enumerate(airline_conversations(10))
    ]
    suite = instance.api(
        "POST", "/evaluations", {"name": "Airline", "agents": agents, "judge_model": "judge"}
    )
    instance.api("POST", f"/evaluations/{suite['id']}/versions", {"agents": agents, "scenarios": scenarios})
    return suite["id"]
