pytest_plugins = [
    "tests.support.database",
    "tests.support.clients",
    "tests.support.browser",
    "tests.support.building",
    "tests.support.running",
    "tests.support.grids",
    "tests.support.analysing",
    "tests.support.planting",
    "tests.support.trying",
]

import gc  # noqa: E402
import os  # noqa: E402

from hypothesis import HealthCheck, settings  # noqa: E402

# Playwright keeps an event loop running in the thread of the tests, which also use the ORM.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

gc.set_threshold(20_000)  # As a server has it.


def pytest_collection_finish():
    gc.freeze()
