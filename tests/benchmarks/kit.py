"""The peer kit: its mock model, its workload, and its drivers for the other tools."""

import json
import os
import runpy
import subprocess
import sys
import time
from contextlib import contextmanager

from tests.support.recordings import SHARED

KIT = SHARED / "peers"
POLL_SECONDS = 0.02


def peers():
    """The folder in which the peers are installed, if one was given."""
    return os.environ.get("BENCH_PEERS")


def suite(instance, origin, scenarios, turns):
    """The workload as a suite on the mock. Gives the path of its runs."""
    work = runpy.run_path(str(KIT / "workload.py"))
    for name in ("agent", "judge"):
        model = {
            "provider": "openai",
            "base_url": f"{origin}/v1",
            "input_price_eur": 1,
            "output_price_eur": 2,
        }
        instance.api("POST", "/models", {"name": name, **model})
    agents = [instance.api("POST", "/agents", {"name": "agent", "model": "agent"})["id"]]
    checks = [
        {"kind": "contains_text", "expected": work["CONTAINS"]},
        {"kind": "requires_pattern", "pattern": work["REGEX"]},
        {"kind": "llm_judge", "expected": work["RUBRIC"]},
    ]
    written = [
        {"title": f"Scenario {number}", "steps": [{"input": text, "checks": checks} for text in texts]}
        for number, texts in enumerate(work["conversations"](scenarios, turns))
    ]
    suite = instance.api(
        "POST", "/evaluations", {"name": "Workload", "agents": agents, "judge_model": "judge"}
    )
    instance.api("POST", f"/evaluations/{suite['id']}/versions", {"agents": agents, "scenarios": written})
    return f"/evaluations/{suite['id']}/runs"


def played(instance, path, **options):
    """Start a run, and poll until it has finished."""
    [run] = instance.api("POST", path, options)["data"]
    while run["finished_at"] is None:
        time.sleep(POLL_SECONDS)
        run = instance.api("GET", f"{path}/{run['id']}?results=false")
    return run


@contextmanager
def mock(latency_ms):
    """The origin of the kit's mock model."""
    command = [sys.executable, KIT / "mock.py", f"--latency-ms={latency_ms}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def offline(python, script, *arguments):
    """The JSON lines of one of the kit's scripts, run with loopback only."""
    command = [KIT / "offline.sh", f"{peers()}/{python}/bin/python", KIT / script, *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return [json.loads(line) for line in lines if line.startswith("{")]
