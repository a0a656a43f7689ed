"""Models that misbehave. None may hang a run, pass a step, or hold up another model's run."""

import asyncio
import random
from collections import Counter

import pytest

from tests.support.instance import eventually
from tests.support.model_server import echo, raw

TIMEOUT = "3"
MEMORY_CAP = 2**30


def start(instance, server, name, script, scenarios=32, steps=1):
    server.script(name, script)
    instance.api("POST", "/models", {"name": name, "provider": "openai", "base_url": server.url})
    agents = [instance.api("POST", "/agents", {"name": name, "model": name})["id"]]
    suite = instance.api("POST", "/evaluations", {"name": name, "agents": agents, "judge_model": name})
    written = [
        {"title": "A", "steps": [{"input": "Hi", "checks": [{"kind": "polite_tone"}]}] * steps}
    ] * scenarios
    path = f"/evaluations/{suite['id']}/runs"
    return f"{path}/{instance.api('POST', path, {'scenarios': written})['data'][0]['id']}"


def finished(instance, path, watch=lambda: None):
    eventually(lambda: watch() or instance.api("GET", f"{path}?results=false")["finished_at"], 300)
    return instance.api("GET", path)


def test_three_refusals_in_ten_are_retried(serve, server):
    chance, instance = random.Random(1), serve()

    def unreliable(body):
        return raw(chance.choice([429, 500]), {"error": "Try again"}) if chance.random() < 0.3 else echo(body)

    run = finished(instance, start(instance, server, "unreliable", unreliable, steps=8))
    statuses = Counter(result["status"] for result in run["results"])
    print(dict(statuses), f"in {len(server.requests)} calls")
    # One call in 6,000 meets five 500s before an answer, and costs the rest of its scenario.
    assert statuses["passed"] >= 240
    reasons = [result["reason"] for result in run["results"] if result["status"] != "passed"]
    assert all("answered 500" in reason or "earlier step" in reason for reason in reasons)


async def hangs(body):
    await asyncio.sleep(3600)


def drips(body):
    async def bytes_for_ever():
        while True:
            yield b" "
            await asyncio.sleep(0.1)

    return raw(200, bytes_for_ever())


def floods(body):
    async def hundred_megabytes():
        for _ in range(100):
            yield b" " * 2**20

    return raw(200, hundred_megabytes())


@pytest.mark.parametrize(
    ("script", "reason"), [(hangs, "timed out"), (drips, "timed out"), (floods, "larger than")]
)
def test_a_model_that_never_ends_its_answer_is_an_error(serve, server, script, reason):
    instance, peak = serve(CORE_MODEL_TIMEOUT=TIMEOUT if reason == "timed out" else "60"), [0]
    bad, good = start(instance, server, "bad", script), start(instance, server, "good", echo)

    def watch():
        peak.append(max((process.memory_info().rss for process in instance.processes("workers")), default=0))

    run = finished(instance, bad, watch)
    print(f"largest worker: {max(peak) >> 20} MiB")
    assert run["status"] == "errored" and all(reason in result["reason"] for result in run["results"])
    assert finished(instance, good)["status"] == "passed"
    assert max(peak) < MEMORY_CAP
