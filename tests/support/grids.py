"""An agent whose answers a test sets, and the grid of a run's page."""

import asyncio
import itertools
import re

import pytest

from tests.support.model_server import last_user_message, raw
from tests.support.running import contains, scenario, step

DOWN = raw(400, {"error": {"message": "Down"}})


@pytest.fixture
def answers():
    """What the agent says to a message; to any other, "ok"."""
    return {}


@pytest.fixture
def obedient(build, answers):
    def answer(body):
        said = answers.get(last_user_message(body), "ok")
        return next(said) if isinstance(said, itertools.cycle) else said() if callable(said) else said

    return build.agent(answer)


def held(release, answer):
    """An answer that waits for the event."""

    async def later():
        await asyncio.to_thread(release.wait, 30)
        return answer

    return later


def questions(count, *checks):
    return [scenario(step(f"q{n}", contains("ok"), *checks), title=f"Question {n}") for n in range(count)]


def cells(html):
    """What each cell says, by its id."""
    return dict(re.findall(r'<a id="(c\d+-\d+)"[^>]* aria-label="Step \d+ · ([^"]*)"', html))


def poll_path(html):
    """Where the page asks for changes, under the organisation. None once it has stopped asking."""
    found = re.search(r'id="run-poll" hidden hx-get="/o/[^/]+/([^"]+)"', html)
    return found and found[1].replace("&amp;", "&")
