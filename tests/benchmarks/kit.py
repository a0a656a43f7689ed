"""The peer kit: its mock model, its workload, and its drivers for the other tools."""

import json
import os
import runpy
import subprocess
import sys
from contextlib import contextmanager

from tests.support.recordings import SHARED

KIT = SHARED / "peers"


def peers():
    """The folder in which the peers are installed, if one was given."""
    return os.environ.get("BENCH_PEERS")


def workload():
    return runpy.run_path(str(KIT / "workload.py"))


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
