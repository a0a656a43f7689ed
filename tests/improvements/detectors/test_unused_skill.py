from datetime import timedelta

import pytest
from django.utils import timezone

from runtime.agents.models import AgentVersion
from tests.support.model_server import calls

SKILL = "---\nname: returns\ndescription: How to take a return\n---\nAsk for the order."


def loads_on_request(body):
    return calls(("load_skill", {"name": "returns"})) if body["messages"][-1]["content"] == "load" else "fine"


@pytest.fixture
def agent(api, build, analyses):
    skill = api.post("/skills", {"name": "returns", "skill_md": SKILL})
    agent = build.agent(loads_on_request, skills=[{"id": skill["id"]}])
    analyses.only("unused_skill")
    analyses.configure(min_turns=2)
    build.say(agent, "hello"), build.say(agent, "hello")
    return agent


def pinned_long_ago():
    AgentVersion.objects.update(published_at=timezone.now() - timedelta(days=15))


def test_a_skill_never_loaded_in_a_full_window_is_proposed_once_and_retired_as_a_draft(
    api, admin, analyses, agent
):
    pinned_long_ago()
    assert analyses.run()["checks"]["unused_skill"]["outcome"] == "completed"
    analyses.run()
    [proposal] = analyses.proposals()
    applied = api.post(f"/improvements/proposals/{proposal['id']}/apply", expect=201)
    assert applied["applied_ref"] == {"kind": "agent", "id": agent["id"], "draft": True}
    assert admin.get(f"/agents/{agent['id']}/versions/2")["skills"] == []
    assert api.get(f"/agents/{agent['id']}")["skills"] == agent["skills"]
    analyses.run()
    assert analyses.proposals() == []


def test_a_skill_pinned_during_the_window_is_left_alone(analyses, agent):
    assert analyses.run()["status"] == "completed"
    assert analyses.proposals() == []


def test_one_load_resolves_it(build, analyses, agent):
    pinned_long_ago()
    analyses.run()
    build.say(agent, "load")
    analyses.run()
    assert [proposal["status"] for proposal in analyses.proposals("")] == ["resolved"]
