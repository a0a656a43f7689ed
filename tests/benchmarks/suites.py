"""The suite API, the suite pages and the editor, on the longest suite and on the densest."""

import time
from statistics import median

from tests.support.instance import running

SIZES = ((1000, 4, 2), (32, 32, 16))
TIMES = 7
CHECKS = [
    {"kind": "contains_text", "expected": "refund"},
    {"kind": "polite_tone"},
    {"kind": "must_use_tool", "expected": "refund"},
    {"kind": "max_latency", "max_seconds": 5},
] * 4


def measure():
    with running(env={"CORE_MAX_SCENARIOS": "1000"}) as instance:
        instance.api("POST", "/models", {"name": "unused", "provider": "openai", "base_url": instance.url})
        agents = [instance.api("POST", "/agents", {"name": "shop", "model": "unused"})["id"]]
        cookie = instance.sign_in()
        return {
            "{} scenarios x {} steps x {} checks, median (ms)".format(*size): _figures(
                instance, cookie, agents, *size
            )
            for size in SIZES
        }


def _figures(instance, cookie, agents, scenarios, steps, checks):
    suite_id = instance.api("POST", "/evaluations", {"name": "Large", "agents": agents})["id"]
    path, console = f"/evaluations/{suite_id}", f"/o/{instance.api('GET', '/organisation')['id']}/suites"
    written = [
        {"input": f"I was charged twice for order {n}.", "checks": CHECKS[:checks]} for n in range(steps)
    ]
    whole = {
        "agents": agents,
        "scenarios": [{"title": f"Case {n}", "steps": written} for n in range(scenarios)],
    }
    figures = {"write a whole version": _median(lambda _: instance.api("POST", f"{path}/versions", whole))}
    one = instance.api("GET", path)["scenarios"][-1]
    key = {"Authorization": f"Bearer {instance.key}"}

    def read(address, headers):
        status, text = instance.get(address, headers)
        assert status == 200 and 'type="password"' not in text, text

    figures["write a scenario"] = _median(
        lambda n: instance.api("PUT", f"{path}/scenarios/{one['id']}", one | {"title": f"Title {n}"})
    )
    reads = {
        "read the suite": (f"/api/v1{path}", key),
        "list versions": (f"/api/v1{path}/versions", key),
        "suite page": (f"{console}/{suite_id}", cookie),
        "editor": (f"{console}/{suite_id}/edit?scenario={one['id']}", cookie),
        "one change": (f"{console}/{suite_id}/versions/{2 * TIMES}", cookie),
        "everything added": (f"{console}/{suite_id}/versions/2", cookie),
    }
    return figures | {name: _median(lambda _, asked=asked: read(*asked)) for name, asked in reads.items()}


def _median(action):
    seconds = []
    for number in range(TIMES):
        began = time.perf_counter()
        action(number)
        seconds.append(time.perf_counter() - began)
    return round(median(seconds) * 1000)
