import asyncio
import json
import re
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from jsonschema import Draft202012Validator
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from config.urls import _gather
from tests.support.proposing import unused_skill_proposal
from tests.support.running import scenario, work


@pytest.fixture
def ask(site):
    """`ask(key, "call_tool", …)` is one call of the official client."""

    async def session(key, method, arguments, mode):
        async with (
            httpx2.AsyncClient(headers=key.headers, trust_env=False) as http,
            Client(streamable_http_client(f"{site}/api/v1/mcp", http_client=http), mode=mode) as client,
        ):
            try:
                return await getattr(client, method)(*arguments)
            except MCPError as error:
                return error

    def ask(key, method, *arguments, mode="auto"):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(asyncio.run, session(key, method, arguments, mode)).result()

    return ask


def names(ask, key):
    return {tool.name for tool in ask(key, "list_tools").tools}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_lists_tools_and_starts_a_run(ask, api, build, suites, mode):
    suite = suites.make(build.agent(), scenario("Hi"))
    tools = {tool.name: tool for tool in ask(api, "list_tools", mode=mode).tools}
    arguments = {"id": suite["id"], "repeats": 2, "idempotency_key": "once"}
    Draft202012Validator(tools["evaluations_runs_create"].input_schema).validate(arguments)
    first, again = (ask(api, "call_tool", "evaluations_runs_create", arguments, mode=mode) for _ in range(2))
    assert not first.is_error and first.structured_content == again.structured_content
    work()
    run_id = first.structured_content["data"][0]["id"]
    run = json.loads(
        ask(api, "call_tool", "runs_read", {"run_id": run_id, "results": False}, mode=mode).content[0].text
    )
    assert (run["status"], run["completed_steps"], run["created_by"]) == (
        "passed",
        2,
        api.key_id,
    ) and "results" not in run


def test_the_official_client_decides_on_a_proposal(ask, api, build, analyses):
    proposal, key = (
        unused_skill_proposal(api, build, analyses),
        api.with_key(["improvements", "agents", "skills"]),
    )
    listed = ask(key, "call_tool", "improvements_proposals_list", {"status": "open"}).structured_content
    assert [item["id"] for item in listed["data"]] == [proposal["id"]]
    decision = {"id": proposal["id"], "status": "accepted"}
    for limited in (api.with_key(["evaluations", "agents"]), api.with_key(policy={"skills": ["other"]})):
        assert ask(limited, "call_tool", "improvements_proposals_update", decision).is_error
    assert analyses.proposals() == [proposal]
    assert not ask(key, "call_tool", "improvements_proposals_update", decision).is_error
    assert len(analyses.proposals("status=accepted")) == 1
    assert api.list("/audit?action=improvements.proposal.updated")[0]["actor"] == key.key_id
    applied = ask(key, "call_tool", "improvements_proposals_apply", {"id": proposal["id"]})
    assert applied.structured_content["applied_ref"]["draft"] is True


def test_every_evaluation_and_improvement_route_that_a_key_can_use_is_a_tool(ask, api):
    routes = {
        f"{method.upper()} /" + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", str(pattern.pattern))
        for pattern in _gather("api")
        for method in pattern.callback.actions
        if method != "head"
        and (
            pattern.callback.cls.__module__.startswith(("evaluations.", "improvements."))
            or str(pattern.pattern).startswith("evaluations")
        )
    }
    offered = {tool.description.rpartition("(")[2][:-1] for tool in ask(api, "list_tools").tools}
    assert offered ^ routes == {
        "POST /evaluations/{id}/versions/{number}/publish",
        "DELETE /evaluations/{id}/versions/{number}",
        "POST /evaluations/{id}/runs/{run_id}/reviews",
    }


def test_every_tool_has_a_schema_that_stands_alone(ask, api):
    tools = {tool.name: tool for tool in ask(api, "list_tools").tools}
    for name, tool in tools.items():
        Draft202012Validator.check_schema(tool.input_schema)
        assert len(name) <= 64 and "#/components" not in json.dumps(tool.input_schema)
    written = {"id": "evl_1", "title": "A", "steps": [{"input": "Hi", "checks": [{"kind": "polite_tone"}]}]}
    Draft202012Validator(tools["evaluations_scenarios_create"].input_schema).validate(written)
    assert not any(name.startswith(("keys", "agents")) for name in tools)


def test_a_key_gets_only_the_tools_that_it_may_use(ask, api, build, suites):
    suite, reader = suites.make(build.agent(), scenario("Hi")), api.with_key(["evaluations", "agents"])
    listed = names(ask, reader)
    assert "evaluations_list" in listed and not {"evaluations_runs_create", "schedules_list"} & listed
    assert names(ask, api.with_key(["ingest"])) == set()
    refused = ask(reader, "call_tool", "evaluations_runs_create", {"id": suite["id"]})
    assert refused.is_error and refused.structured_content["code"] == "capability_missing"
    assert isinstance(ask(api, "call_tool", "keys_list", {}), MCPError)


def test_a_call_is_refused_as_its_route_would_refuse_it(ask, api, outsider, build, suites):
    suite = suites.make(build.agent(), scenario("Hi"))

    def refusal(key, name, /, **arguments):
        result = ask(key, "call_tool", name, arguments)
        assert result.is_error
        return result.structured_content

    assert refusal(outsider, "evaluations_read", id=suite["id"])["status"] == 404
    assert refusal(api, "evaluations_read", id=f"{suite['id']}/versions")["errors"][0]["field"] == "id"
    assert refusal(api, "evaluations_list", colour="red")["errors"][0]["field"] == "colour"
    assert (
        refusal(api, "evaluations_runs_create", id=suite["id"], repeats="2")["errors"][0]["field"]
        == "repeats"
    )
    assert refusal(api, "evaluations_update", id=suite["id"], name="B", if_match="1")["status"] == 409


def test_the_person_comes_from_the_request_and_files_come_back_whole(ask, api, build, suites):
    suite = suites.make(build.agent(), scenario("Hi"))
    started = ask(api.for_subject("anna"), "call_tool", "evaluations_runs_create", {"id": suite["id"]})
    assert started.structured_content["data"][0]["subject_id"] == "anna"
    assert "input: Hi" in ask(api, "call_tool", "evaluations_export", {"id": suite["id"]}).content[0].text
    workbook = ask(api, "call_tool", "evaluations_export", {"id": suite["id"], "format": "xlsx"})
    assert workbook.content[0].resource.blob.startswith("UEs")
    assert not ask(api, "call_tool", "evaluations_delete", {"id": suite["id"]}).is_error


def test_it_needs_a_key(api):
    assert api.client.post("/api/v1/mcp", {}, content_type="application/json").status_code == 401
    assert api.send("GET", "/mcp").status_code == 405
