"""What real instrumentation sends: recordings, and a live agent with the stock exporter."""

import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from runtime.traffic import otlp
from runtime.turns.models import Response, Thread
from tests.support.model_server import calls
from tests.support.recordings import needs_data
from tests.support.spans import protobuf, recorded_exports

SHOWN = ("agent__name", "thread__external_id", "input", "output_text", "tool_calls", "trace__messages")


def single_spans(exports):
    return [
        {"resource": group.get("resource", {}), "scopeSpans": [{"spans": [span]}]}
        for export in exports
        for group in export["resourceSpans"]
        for scope in group["scopeSpans"]
        for span in scope["spans"]
    ]


def stored(client):
    turns = Response.objects.filter(organisation_id=client.tenant_id).order_by("created_at", "trace_id")
    return list(turns.values(*SHOWN, "position", "input_tokens", "output_tokens", "latency_ms", "outcome"))


@needs_data
@pytest.mark.parametrize(
    ("name", "tools", "input_tokens"),
    [
        ("flat-spans/pydantic-ai.json", 1, 1251),
        ("flat-spans/google-adk.json", 1, 379),
        ("flat-spans/openinference-openai-agents.json", 1, 1228),
        ("flat-spans/openllmetry-openai-agents.json", 2, 1870),
        ("otlp/openinference-langchain-rag.json", 0, 629),
        ("otlp/openinference-langchain-tools.json", 2, None),
        ("otlp/vercel-ai-sdk.jsonl", 1, 1426),
    ],
)
def test_a_recording_gives_the_same_turns_whole_as_json_and_shuffled_as_protobuf(
    api, outsider, name, tools, input_tokens
):
    exports = recorded_exports(name)
    for export in exports:
        assert api.post("/otlp/v1/traces", export) == {}
    groups = single_spans(exports)
    random.Random(1).shuffle(groups)
    for part in (0, 1, 2, 3, 4, 0):
        body = protobuf({"resourceSpans": groups[part::5]})
        reply = outsider.send("POST", "/otlp/v1/traces", body, {"Content-Type": otlp.PROTOBUF}, otlp.PROTOBUF)
        assert (reply.status_code, reply.content) == (200, b"")
    turns = stored(api)
    assert stored(outsider) == turns
    assert (len(turns[0]["tool_calls"]), turns[0]["input_tokens"]) == (tools, input_tokens)
    assert not Thread.objects.filter(responses=None).exists()
    assert {a["name"] for a in outsider.list("/agents")} == {a["name"] for a in api.list("/agents")}


def test_a_pydantic_ai_agent_shows_up_after_setting_only_the_endpoint_and_the_header(api, server, site):
    def answer(body):
        return (
            "It ships today."
            if body["messages"][-1]["role"] == "tool"
            else calls(("find_order", {"number": 7}))
        )

    server.script("shop-model", answer)
    variables = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": f"{site}/api/v1/otlp",
        "OTEL_EXPORTER_OTLP_HEADERS": f"Authorization=Bearer%20{api.with_key(['ingest']).secret}",
    }
    program = [sys.executable, Path(__file__).with_name("traced_agent.py"), server.url]
    subprocess.run(program, env={"PATH": os.environ["PATH"], **variables}, check=True, timeout=120)

    (listed,) = api.list("/threads")
    turns = api.get(f"/threads/{listed['id']}")["responses"]
    assert [(turn["input"], turn["output_text"]) for turn in turns] == [
        ("Where is order 7?", "It ships today."),
        ("Are you sure?", "It ships today."),
    ]
    for turn in turns:
        assert turn["tool_calls"] == [{"name": "find_order", "arguments": {"number": 7}, "error": None}]
        assert (turn["usage"]["input_tokens"], turn["usage"]["output_tokens"]) == (100, 100)
    trace = api.get(f"/responses/{turns[0]['id']}/trace")
    assert (trace["system"], trace["messages"][2]["content"]) == ("Help with orders.", "7 is at the depot")
    assert [agent["name"] for agent in api.list("/agents")] == ["support"]
