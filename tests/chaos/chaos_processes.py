"""Processes that die or freeze, with two clusters on one database."""

import os
import random
import time
from collections import Counter
from contextlib import suppress

import psutil
from django.conf import settings

from tests.chaos.loads import Imports, Improvements, Runs, under, verified
from tests.support.instance import eventually

ROUNDS = int(os.environ.get("CHAOS_ROUNDS", 100))
SEED = int(os.environ.get("CHAOS_SEED", 1))


def two_clusters(serve):
    instance = serve()
    return instance, serve(role="worker", CORE_DATA_DIR=str(instance.data_dir))


def victim(kind, instance, second, chance):
    """A process of that kind, or None while it is being restarted."""
    role = {"worker": "workers", "cluster": "workers", "web server": "web"}.get(kind, "database")
    family = (chance.choice([instance, second]) if role == "workers" else instance).processes(role)
    whole = kind in ("cluster", "PostgreSQL")
    return family and (family[0] if whole else chance.choice(family[1:] or family))


def test_nothing_acknowledged_is_lost_to_kill_9(serve, server):
    instance, second = two_clusters(serve)
    loads = Runs(instance, server), Imports(instance), Improvements(instance)
    chance, kills = random.Random(SEED), Counter()
    with under(*loads):
        while kills.total() < ROUNDS:
            time.sleep(chance.uniform(0.5, 6))
            kind = chance.choice(["worker", "cluster", "web server", "PostgreSQL", "PostgreSQL backend"])
            with suppress(psutil.NoSuchProcess):
                if process := victim(kind, instance, second, chance):
                    process.kill()
                    kills[kind] += 1
    print(dict(kills), verified(instance, *loads))


def test_a_frozen_cluster_that_wakes_after_its_lease_writes_nothing(serve, server):
    instance, second = two_clusters(serve)
    runs, chance = Runs(instance, server), random.Random(SEED)
    with under(runs):
        for cluster in (instance, second, instance, second):
            time.sleep(chance.uniform(2, 4))
            frozen = eventually(lambda cluster=cluster: cluster.processes("workers"))
            for process in frozen:
                process.suspend()
            try:
                caught = list(runs.unfinished)
                eventually(
                    lambda caught=caught: not set(caught) & set(runs.unfinished), 3 * settings.LEASE_SECONDS
                )
            finally:
                for process in frozen:
                    process.resume()
    print(verified(instance, runs))
