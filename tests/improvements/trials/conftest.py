"""A proposal about an agent that does as it is told, and a suite to prove it on."""

import pytest

from tests.support.model_server import echo, last_user_message
from tests.support.running import contains, scenario, step
from tests.support.trying import metered, questions, system

REPRODUCING = [
    scenario(step("Where is my parcel?", contains("order number")), title="A lost parcel"),
    scenario(step("Thanks", contains("Thanks")), title="A thank-you"),
]


def obedient(body):
    said, told = last_user_message(body), system(body)
    if "Refuse" in told and said in ("question 2", "Thanks"):
        return "REFUSED"
    return "What is your order number?" if "order number" in told and "parcel" in said else echo(body)


@pytest.fixture
def suite(desk, lab, suites, server):
    server.script(desk.agent["model"], metered(obedient))
    return suites.make(desk.agent, *questions())


@pytest.fixture
def proposal(desk, suite):
    return desk.propose(more=[("scenarios", "evaluation_scenarios", suite, {"scenarios": REPRODUCING})])
