"""Suites and runs, played by the real worker loop in this process."""

import threading
from contextlib import contextmanager

import pytest
from django.db import connection
from django.utils.module_loading import import_string
from django_q.models import OrmQ

from evaluations.playing.worker import runs_work


def work():
    """Do what a cluster would: run queued tasks until none is left."""
    while queued := OrmQ.objects.order_by("id").first():
        queued.delete()
        import_string(queued.task["func"])()


@contextmanager
def working():
    """Play runs in another thread, so that the test can look at them or cancel them meanwhile."""

    def play():
        runs_work()
        connection.close()

    thread = threading.Thread(target=play, daemon=True)
    thread.start()
    yield
    thread.join(60)
    assert not thread.is_alive()


def step(text, *checks):
    return {"input": text, "checks": list(checks)}


def contains(expected, **fields):
    return {"kind": "contains_text", "expected": expected, **fields}


def scenario(*steps, title="A scenario", **fields):
    return {
        "title": title,
        "steps": [step(each) if isinstance(each, str) else each for each in steps],
        **fields,
    }


class Suites:
    def __init__(self, api):
        self.api = api

    def make(self, agent, *scenarios, **fields):
        suite = self.api.post("/evaluations", {"name": "A suite", "agents": [agent["id"]], **fields})
        if scenarios:
            self.api.post(
                f"/evaluations/{suite['id']}/versions", {"agents": suite["agents"], "scenarios": scenarios}
            )
        return self.api.get(f"/evaluations/{suite['id']}")

    def start(self, suite, **body):
        return self.api.post(f"/evaluations/{suite['id']}/runs", body, expect=202)["data"][0]

    def path(self, run):
        return f"/evaluations/{run['evaluation_id']}/runs/{run['id']}"

    def read(self, run):
        return self.api.get(self.path(run))

    def finish(self, run):
        work()
        return self.read(run)

    def run(self, suite, **body):
        return self.finish(self.start(suite, **body))


@pytest.fixture
def suites(api):
    return Suites(api)
