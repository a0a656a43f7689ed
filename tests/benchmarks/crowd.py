"""100 runs of 10 organisations at once, each 32 x 8 turns, and small runs that are started behind them."""

import copy
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from tests.benchmarks import kit
from tests.support.instance import eventually, running

ORGANISATIONS, RUNS_EACH = 10, 10
SMALL = [{"title": "Small", "steps": [{"input": "Scenario 0 turn 0: hello"}]}]


def measure():
    if not kit.KIT.exists():
        return {"skipped": f"the peer kit is not at {kit.KIT}"}
    return {f"{latency} ms model": _crowd(latency) for latency in (200, 0)}


def _crowd(latency):
    with kit.mock(latency) as origin, running() as instance, ThreadPoolExecutor() as pool:
        clients = [_client(instance, number) for number in range(ORGANISATIONS)]
        suites = [(client, kit.suite(client, origin, 32, 8)) for client in clients]
        began = time.monotonic()
        for client, path in suites * RUNS_EACH:
            client.api("POST", path, {})
        all_moving = pool.submit(_until_all, suites, "completed_steps")
        small = [kit.played(client, path, scenarios=SMALL) for client, path in suites[:5]]
        moving = all_moving.result() - began
        _until_all(suites, "finished_at")
        seconds, runs = time.monotonic() - began, _runs(suites)
    assert {run["status"] for run in runs} == {"passed"}
    return {
        "all finished, s": round(seconds, 1),
        "every run has saved a step, s": round(moving, 1),
        "a small run has begun, slowest of 5, s": max(_since_queued(run, "started_at") for run in small),
        "and has finished, s": max(_since_queued(run, "finished_at") for run in small),
    }


def _client(instance, number):
    client = copy.copy(instance)
    client.key = instance.bootstrap(f"Organisation {number}")["key"]
    return client


def _until_all(suites, field):
    eventually(lambda: time.sleep(0.5) or all(run[field] for run in _runs(suites)))
    return time.monotonic()


def _runs(suites):
    return [run for client, path in suites for run in client.api("GET", path)["data"]]


def _since_queued(run, moment):
    return round(
        (datetime.fromisoformat(run[moment]) - datetime.fromisoformat(run["created_at"])).total_seconds(), 2
    )
