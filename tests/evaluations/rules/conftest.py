import pytest

from tests.support.running import scenario


@pytest.fixture
def agent(build):
    return build.agent()


@pytest.fixture
def suite(suites, agent):
    return suites.make(agent, scenario("Hello"))


@pytest.fixture
def path(suite):
    return f"/evaluations/{suite['id']}"
