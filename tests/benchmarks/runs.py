"""The peers' workload through our API: each turn has two text checks and one judged check.

We are timed from the start request until a poll sees the finished run. The others are timed from their
first model request to their end, which leaves out their start-up. Medians. The first run in each of our
worker processes opens its connections and claims its memory, so those runs are given apart.
"""

import json
import subprocess
import sys
import time
from statistics import median
from urllib.request import urlopen

from django.conf import settings

from tests.benchmarks import kit
from tests.support.instance import running

WORKLOADS = [(32, 8, 0), (32, 32, 0), (32, 8, 200)]
REPEATS = 5
TUNED = {
    "promptfoo": ["--variant", "provider", "--concurrency", "256"],
    "deepeval": ["--concurrency", "256"],
    "pydantic": ["--concurrency", "256"],
    "inspect": ["--concurrency", "256"],
}


def measure():
    if not kit.KIT.exists():
        return {"skipped": f"the peer kit is not at {kit.KIT}"}
    return {
        f"{scenarios} x {turns} turns, {latency} ms model": _side_by_side(scenarios, turns, latency)
        for scenarios, turns, latency in WORKLOADS
    }


def _side_by_side(scenarios, turns, latency):
    with kit.mock(latency) as origin:
        seconds = _ours(origin, scenarios, turns) | {"raw sockets": _limit(origin, scenarios, turns)}
    others = {peer: _peer(peer, scenarios, turns, latency) for peer in TUNED if kit.peers()}
    ratios = {"times the limit": seconds["trialcore"] / seconds["raw sockets"]}
    if others:
        ratios["times as fast as the best peer"] = min(others.values()) / seconds["trialcore"]
    return {name: round(value, 2) for name, value in (seconds | others | ratios).items()}


def _ours(origin, scenarios, turns):
    with running() as instance:
        path = kit.suite(instance, origin, scenarios, turns)
        first, later = (
            median(_run(instance, path, origin, scenarios * turns) for _ in range(count))
            for count in (settings.Q_CLUSTER["workers"], 2 * REPEATS)
        )
    return {"trialcore": later, "its first runs": first}


def _run(instance, path, origin, steps):
    began = time.monotonic()
    run = kit.played(instance, path)
    seconds, seen = time.monotonic() - began, _stats(origin)
    assert (run["status"], seen["agent"], seen["judge"], seen["bad_history"]) == ("passed", steps, steps, 0)
    return seconds


def _limit(origin, scenarios, turns):
    sizes = [f"--base-url={origin}/v1", f"--scenarios={scenarios}", f"--turns={turns}"]
    seconds = []
    for _ in range(REPEATS):
        subprocess.run([sys.executable, kit.KIT / "drive_floor.py", *sizes], check=True)
        seconds.append(time.monotonic() - _stats(origin)["first"])
    return median(seconds)


def _peer(peer, scenarios, turns, latency):
    sizes = [f"--scenarios={scenarios}", f"--turns={turns}", f"--latency-ms={latency}"]
    runs = kit.offline("tools", "bench.py", kit.peers(), peer, *sizes, *TUNED[peer])
    assert all(run["ok"] for run in runs), runs
    return median(run["first_to_exit"] for run in runs)


def _stats(origin):
    return json.load(urlopen(f"{origin}/stats"))
