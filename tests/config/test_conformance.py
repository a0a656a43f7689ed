"""Generated requests, valid and not, to every route. CONFORMANCE_EXAMPLES makes the search longer."""

import os
import re

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from config.openapi.document import document
from tests.support.proposing import unused_skill_proposal
from tests.support.running import contains, scenario, step

EXAMPLES = int(os.environ.get("CONFORMANCE_EXAMPLES", 2))
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]


@schemathesis.serializer("application/x-ndjson", "application/jsonl", "application/x-protobuf")
def as_bytes(context, value):
    return getattr(value, "data", None) or str(value).encode(errors="replace")


@pytest.fixture
def ids(api, build, suites, analyses, scripted_only):
    """Real ids, by the path segment or the field that names them."""
    proposal = unused_skill_proposal(api, build, analyses)
    agent = build.agent(tools=[build.tool("find")])
    suite = suites.make(
        agent, scenario(step("Hi", contains("Hi"), {"kind": "polite_tone"})), judge_model=agent["model"]
    )
    run, turn = suites.run(suite), build.say(agent, "Hi")

    store = api.post("/memory-stores", {"name": "notes"})
    schedule = {"kind": "evaluation", "evaluation_id": suite["id"], "cron": "0 3 * * *", "timezone": "UTC"}
    found = {
        "agents": agent,
        "evaluations": suite,
        "scenarios": suite["scenarios"][0],
        "runs": run,
        "proposals": proposal,
        "analyses": {"id": proposal["analysis_id"]},
        "organisations": api.post("/organisations", {"name": "Below"}),
        "responses": turn,
        "threads": {"id": turn["thread_id"]},
        "models": api.list("/models")[0],
        "tools": api.list("/tools")[0],
        "keys": {"id": api.with_key().key_id},
        "prompts": api.post("/prompts", {"name": "p", "template": "Be brief."}),
        "skills": api.post("/skills", {"name": "s", "skill_md": "---\nname: s\ndescription: d\n---\nDo."}),
        "memory-stores": store,
        "memory": api.post("/memory", {"store_id": store["id"], "kind": "fact", "text": "Open daily."}),
        "webhooks": api.post("/webhooks", {"url": build.server.url}),
        "schedules": api.post("/schedules", schedule),
    }
    by_segment = {name: row["id"] for name, row in found.items()} | {"versions": 1}
    by_field = {
        "agent_id": agent["id"],
        "evaluation_id": suite["id"],
        "store_id": store["id"],
        "model": agent["model"],
    }
    return by_segment, by_field | {"baseline": run["id"], "candidate": run["id"]}


def make_real(case, by_segment, by_field):
    """Without real ids nearly every request would end at a 404."""
    for segment, name in re.findall(r"([\w-]+)/\{(\w+)\}", case.path):
        case.path_parameters[name] = by_segment.get(segment, case.path_parameters.get(name))
    for part in (case.body, case.query):
        if isinstance(part, dict):
            part.update({name: value for name, value in by_field.items() if isinstance(part.get(name), str)})
    for name in list(case.headers or {}):
        if name.lower() in ("authorization", "x-core-subject", "if-match"):
            del case.headers[name]


def destructiveness(operation):
    """What takes the ground from under other requests goes last."""
    deletes = operation.method.upper() == "DELETE"
    return (
        operation.path == "/organisation",
        deletes,
        -len(operation.path) * deletes,
        operation.path.startswith("/agents"),
    )


def test_no_request_gets_a_500_or_an_answer_outside_the_schema(api, site, ids):
    schema = schemathesis.openapi.from_dict(document())
    faults, answered = {}, set()

    def try_out(operation, mode):
        @settings(max_examples=EXAMPLES, phases=[Phase.generate])
        @given(operation.as_strategy(generation_mode=mode))
        def send(case):
            make_real(case, *ids)
            response = case.call(base_url=f"{site}/api/v1", headers=api.headers)
            if response.status_code < 300:
                answered.add(operation.label)
            try:
                case.validate_response(response, checks=CHECKS[response.status_code == 502 :])
            except FailureGroup as group:
                faults[operation.label] = (
                    str(group.exceptions[0])[:500],
                    case.query,
                    case.body,
                    response.text[:200],
                )

        send()

    operations = sorted((result.ok() for result in schema.get_all_operations()), key=destructiveness)
    for operation in operations:
        if operation.body or operation.query:
            try_out(operation, GenerationMode.NEGATIVE)
        try_out(operation, GenerationMode.POSITIVE)
    assert not faults, "\n\n".join(f"{label}: {fault}" for label, fault in faults.items())
    assert len(answered) > len(operations) / 2


def test_a_time_may_have_any_offset(api):
    assert api.get("/usage?since=2027-01-01T00:00:00-17:38")["data"] == []
    assert api.invalid("GET", "/usage?until=9999-12-31T23:00:00-05:00") == ["until"]
    key = api.post("/keys", {"name": "k", "capabilities": [], "expires_at": "2999-01-01T00:00:00-17:38"})
    assert key["expires_at"] == "2999-01-01T17:38:00Z"
