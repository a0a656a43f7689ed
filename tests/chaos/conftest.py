"""`make chaos`: real processes on loopback, broken on purpose. It takes about a quarter of an hour."""

import pytest

from tests.chaos.guarded import Guarded
from tests.support.instance import Instance, running


@pytest.fixture
def serve(tmp_path):
    """Starts `trialcore serve` with these settings, and stops it afterwards."""
    started = []

    def start(role="serve", **env):
        folder = tmp_path / f"instance-{len(started)}"
        started.append(Instance(folder, env={"CORE_IMPROVEMENTS_ENABLED": "1", **env}))
        return started[-1].start(role=role)

    yield start
    for instance in reversed(started):
        instance.stop()


@pytest.fixture(scope="module")
def guarded():
    with running() as instance:
        yield Guarded(instance)
