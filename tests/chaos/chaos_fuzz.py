"""Our own parsers under damaged input. Only a refusal may come out, and what is accepted can be stored."""

import io
import itertools
import json
import logging
import zipfile
from contextlib import suppress

import pytest
import yaml
from hypothesis import strategies as st

from evaluations.checks.judged import PoliteTone
from evaluations.files.writing import suite_write
from improvements.pseudonymisation.pseudonymiser import Pseudonymiser
from runtime.json_schemas import schema_check, violation
from runtime.llm.types import Reply
from runtime.pattern_widths import measure
from runtime.patterns import compiled
from runtime.traffic import otlp
from tenants.columns import Document
from tenants.errors import Invalid
from tenants.subjects.rules import subject_read
from tests.chaos import seeds
from tests.chaos.mutations import documents, fuzz, json_bytes, spliced
from tests.support.files import read, upload
from tests.support.model_server import PROTOCOLS, calls, raw
from tests.support.pages import show
from tests.support.spans import export, protobuf

_numbers = itertools.count(1)


@pytest.fixture(autouse=True)
def faults_are_raised(monkeypatch):
    """In place of a 500, so that the report has the place."""

    def reraise(message, exc_info):
        raise exc_info

    monkeypatch.setattr("logging.root.manager.disable", logging.ERROR)
    monkeypatch.setattr("tenants.api.problems.logger.error", reraise)


def storable(value):
    return Document().get_prep_value(value).encode()


def utf8(text):
    """Text comes in as UTF-8, so it holds no half of a surrogate pair."""
    return text.encode(errors="replace").decode()


def accepted(response):
    assert response.status_code < 500, response.content
    return response.status_code < 300


def newest_thread_shows(api, admin):
    for thread in api.get("/threads?limit=1")["data"]:
        show(admin, f"conversations/{thread['id']}")
        for turn in api.get(f"/threads/{thread['id']}")["responses"][:1]:
            api.get(f"/responses/{turn['id']}/trace")


def test_pattern_widths_against_re2():
    texts = ["".join(each) for size in range(5) for each in itertools.product("ab]\né", repeat=size)]
    texts += ["a" * size for size in range(5, 14)] + ["a{,3}", "{2}", "-", "^", "$", "\\", ":", "E", "1"]

    def target(pattern):
        try:
            expression = compiled(pattern)
        except ValueError:
            return False
        width = measure(pattern)
        for text in [*texts, pattern]:
            if hit := expression.search(text.encode()):
                assert width and width.shortest <= len(hit.group().decode(errors="replace")) <= width.longest
        return True

    fuzz(st.lists(st.sampled_from(seeds.PATTERN_PIECES), min_size=1, max_size=8).map("".join), target)


def test_json_schemas():
    def target(pair):
        schema, value = json.loads(utf8(json.dumps(pair, ensure_ascii=False)))
        try:
            schema_check(schema)
        except ValueError:
            return False
        return storable([violation(schema, value)])

    schemas = documents(seeds.SCHEMAS).filter(lambda schema: isinstance(schema, dict))
    fuzz(st.tuples(schemas, documents([{"a": "ab", "b": [1, 2.5, {"a": None}]}])), target)


def test_the_subject_header():
    def target(header):
        with suppress(Invalid):
            return storable(subject_read(header.decode("latin-1")).document())

    fuzz(json_bytes([{"id": "u-1", "attributes": {"team": ["a", 1], "admin": True, "age": 1.5}}]), target)


def test_conversation_lines(api, admin):
    def target(lines):
        body = b"\n".join(line.replace(b"c-1", b"c-%d" % (next(_numbers) // 2)) for line in lines)
        report = api.post("/conversations/import", body)
        newest_thread_shows(api, admin)
        return report["imported"]

    fuzz(st.lists(json_bytes(seeds.LINES), min_size=10, max_size=10), target)


@pytest.mark.parametrize("dialect", seeds.TRACES)
def test_spans_of_each_dialect(api, admin, dialect):
    def target(bodies):
        # Each twice, so that the second arrives late in a trace that is stored.
        trace = b"%032x" % next(_numbers)
        sent = [
            api.send("POST", "/otlp/v1/traces", body.replace(b"%032x" % 1, trace), None, otlp.JSON)
            for body in bodies
        ]
        newest_thread_shows(api, admin)
        return [response for response in sent if accepted(response)]

    spans = seeds.TRACES[dialect]
    fuzz(st.tuples(json_bytes([export(spans[:-1]), export(spans)]), json_bytes([export(spans)])), target)


def test_spans_in_protobuf(api):
    def target(body):
        body = body.replace((1).to_bytes(16), next(_numbers).to_bytes(16))
        return accepted(api.send("POST", "/otlp/v1/traces", body, None, otlp.PROTOBUF))

    def overwritten(body, at, byte):
        return body[: at % len(body)] + byte + body[at % len(body) + 1 :]

    bodies = [protobuf(export(spans)) for spans in seeds.TRACES.values()]
    same_length = st.builds(
        overwritten, st.sampled_from(bodies), st.integers(0, 9999), st.binary(min_size=1, max_size=1)
    )
    fuzz(same_length | spliced(bodies), target)


def written(format):
    return suite_write(read("suite.json", json.dumps(seeds.SUITE)).suite, format)


@st.composite
def workbooks(draw, data):
    """One part is damaged, since damage to the zip itself hardly ever gets past its checksums."""
    book, output = zipfile.ZipFile(io.BytesIO(data)), io.BytesIO()
    damaged = draw(st.sampled_from(book.namelist()))
    with zipfile.ZipFile(output, "w") as copy:
        for name in book.namelist():
            copy.writestr(name, draw(spliced([book.read(name)])) if name == damaged else book.read(name))
    return output.getvalue()


def yaml_bytes(seed):
    return documents([seed]).map(lambda value: yaml.safe_dump(value).encode()) | spliced(
        [yaml.safe_dump(seed).encode()]
    )


FILES = {
    "suite.json": lambda: json_bytes([seeds.SUITE]),
    "suite.yaml": lambda: yaml_bytes(seeds.SUITE),
    "suite.csv": lambda: spliced([written("csv")]),
    "suite.xlsx": lambda: workbooks(written("xlsx")) | spliced([written("xlsx")]),
    "promptfoo.yaml": lambda: yaml_bytes(seeds.PROMPTFOO),
    "promptfoo.jsonl": lambda: json_bytes(seeds.PROMPTFOO["tests"]),
    "promptfoo.csv": lambda: spliced([seeds.PROMPTFOO_CSV]),
}


@pytest.mark.parametrize("name", FILES)
def test_suite_files(api, build, name):
    fields = {"agents": [build.agent()["id"]], "judge_model": build.model(), "dry_run": True}

    def target(data):
        response = api.send("POST", "/evaluations/import", upload(data, name, **fields))
        return accepted(response) and not response.json()["obstacle"]

    fuzz(FILES[name](), target)


def test_skill_files(api):
    def target(text):
        name = f"skill-{next(_numbers)}"
        body = {"name": name, "skill_md": utf8(text).replace("name: a", f"name: {name}")}
        return accepted(api.send("POST", "/skills", body))

    fuzz(spliced(seeds.SKILLS), target)


def test_judge_replies():
    def target(text):
        verdict = PoliteTone(kind="polite_tone").read(Reply({"content": utf8(text)}, "stop", None, 0))
        assert verdict.score is None if verdict.outcome == "errored" else 0 <= verdict.score <= 1
        return storable(verdict) and verdict.outcome != "errored"

    fuzz(spliced(seeds.VERDICTS) | documents([{"reason": "ok", "score": 0.9}]).map(json.dumps), target)


@pytest.mark.parametrize(
    ("provider", "path"), list(zip(("openai", "openai_responses", "anthropic"), PROTOCOLS, strict=True))
)
def test_provider_replies(api, build, server, provider, path):
    waiting = []
    model = build.model(script=lambda _: raw(200, waiting.pop()) if waiting else "Done", provider=provider)
    turn = {"agent_id": build.agent(model=model, tools=[build.tool("find")])["id"], "input": "Hi"}

    def target(reply):
        waiting[:] = [reply]
        server.requests.clear()
        response = api.send("POST", "/responses", turn)
        return response.status_code != 502 and accepted(response)

    replies = [PROTOCOLS[path](said) for said in ("<think>a</think>Hello", calls(("find", {"a": [1]})))]
    fuzz(json_bytes(replies), target)


def test_an_external_agents_replies(api, build, server):
    waiting = []
    endpoint = {
        "protocol": "http",
        "url": server.route("/agent", lambda _: raw(200, waiting.pop())),
        "request": {"q": "{{input}}"},
        "answer_path": "messages[?role=='assistant'] | [-1].content",
        "tool_calls_path": "messages",
    }
    turn = {"agent_id": build.agent(endpoint=endpoint)["id"], "input": "Hi"}

    def target(reply):
        waiting[:] = [reply]
        response = api.send("POST", "/responses", turn)
        return response.status_code != 502 and accepted(response)

    fuzz(json_bytes(seeds.LINES), target)


def test_the_pseudonymiser():
    pseudonymiser = Pseudonymiser(["Project X"], ["Shop"], ["Track your parcel"])

    def target(text):
        text = utf8(text)
        masked = pseudonymiser.text(f"{text}\n\nWrite to canary@example.com today", ["u-1"])
        assert "canary@" not in masked
        messages = [{"role": "user", "content": text}, {"role": "tool", "tool_call_id": "a", "content": text}]
        return storable([masked, pseudonymiser.conversation(messages), pseudonymiser.personal(text)])

    fuzz(spliced(seeds.PERSONAL) | documents([seeds.RECORD]).map(json.dumps) | st.text(), target)
