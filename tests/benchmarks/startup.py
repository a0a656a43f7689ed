"""From the command to the first page, and the memory (PSS) of all processes, PostgreSQL included."""

import tempfile
import time
from statistics import median

from tests.support.instance import Instance

IDLE_SECONDS = 12  # Two ticks, so that the workers have been at work.


def measure():
    with tempfile.TemporaryDirectory() as folder:
        first, *later = (_start(Instance(folder), idle) for idle in (0, 0, 0, IDLE_SECONDS))
    return {
        "first start to first page, s": round(first[0], 1),
        "later starts to first page, s": round(median(seconds for seconds, _ in later), 1),
        "idle memory, MiB": later[-1][1] >> 20,
    }


def _start(instance, idle):
    began = time.monotonic()
    try:
        status, page = instance.start().get("/")
        seconds = time.monotonic() - began
        assert status == 200 and "<html" in page
        time.sleep(idle)
        return seconds, sum(process.memory_full_info().pss for process in instance.processes())
    finally:
        instance.stop()
