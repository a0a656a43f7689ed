"""Filters that are rewritten for speed must still find the same rows."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.running import scenario


@pytest.mark.parametrize("path", ["/responses", "/threads", "/usage", "/audit"])
def test_a_period_holds_its_start_and_not_its_end(api, build, path):
    agent = build.agent()
    for text in ("One", "Two", "Three"):
        build.say(agent, text)
    last, middle, first = api.get(path)["data"][:3]

    def within(since, until):
        return [row["id"] for row in api.get(f"{path}?since={since}&until={until}")["data"]]

    assert within(first["created_at"], last["created_at"]) == [middle["id"], first["id"]]
    today = datetime.now(UTC).date()
    assert within(today - timedelta(days=9), today - timedelta(days=1)) == []


@pytest.mark.parametrize("path", ["/responses", "/threads"])
def test_a_key_without_traces_lists_its_own_turns_and_those_of_runs(api, build, suites, path):
    ours, other = build.agent(), build.agent()
    key = api.with_key(["threads", "evaluations", "agents"], policy={"agents": [ours["name"]]})
    key.post("/responses", {"agent_id": ours["id"], "input": "Mine"})
    for agent in (ours, other):
        build.say(agent, "Another key's")
        suites.run(suites.make(agent, scenario("A step")))

    def origins(query):
        return [row["origin"] for row in key.get(f"{path}?{query}")["data"]]

    assert (origins(""), origins("origin=live"), origins("origin=run")) == (
        ["run", "live"],
        ["live"],
        ["run"],
    )
