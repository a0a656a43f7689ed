"""Analyses, run by the real task in this process."""

import pytest

from improvements.detectors import DETECTORS
from tests.support.running import work


class Analyses:
    def __init__(self, api, build):
        self.api, self.build = api, build

    def configure(self, **settings):
        return self.api.patch("/improvements/settings", {"enabled": True, **settings})

    def only(self, *names, **options):
        """Turn on these checks and no others; `options` are settings of the first."""
        checks = {name: {"enabled": name in names} for name in DETECTORS}
        checks[names[0]] |= options
        return self.configure(checks=checks)

    def model(self, script):
        self.api.patch("/organisation", {"analysis_model": self.build.model(script=script)})

    def run(self):
        queued = self.api.post("/improvements/analyses", expect=202)
        work()
        return self.api.get(f"/improvements/analyses/{queued['id']}")

    def proposals(self, query="status=open"):
        """Oldest first."""
        return self.api.list(f"/improvements/proposals?{query}")[::-1]


@pytest.fixture
def analyses(api, build):
    return Analyses(api, build)
