"""Input past each stated limit is refused quickly, and the refusal names the limit."""

import gzip
import io
import json
import zipfile

import pytest

from runtime.traffic.otlp import PROTOBUF
from tests.chaos.guarded import MIB, REFUSING
from tests.support.files import upload, workbook
from tests.support.running import contains, scenario, step
from tests.support.spans import export, protobuf, span
from tests.support.traffic import jsonl, line, user

GZIP, PROTO = {"Content-Encoding": "gzip"}, {"Content-Type": PROTOBUF}
MCP = {"Accept": "application/json, text/event-stream"}
IMPORT, LINES, SPANS = "/evaluations/import", "/conversations/import", "/otlp/v1/traces"
SCENARIOS = "/evaluations/{suite}/scenarios"


def nested(depth, wrap=lambda inner: [inner], value=1):
    for _ in range(depth):
        value = wrap(value)
    return value


def flood(item, size):
    return b"[" + (item + b",") * (size // (len(item) + 1) - 100) + item + b"]"


def bomb(mebibytes, byte=b" "):
    return gzip.compress(byte * MIB) * mebibytes


def checked(*checks):
    return scenario(step("Hi", *checks))


def schema(value):
    return checked({"kind": "valid_json", "schema": value})


def doubling(levels):
    parts = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(levels)}
    return {"$ref": "#/$defs/d0", "$defs": parts | {f"d{levels}": {}}}


def aliases(first, wrap="[{}]"):
    rows = [f"x-{n}: &a{n} " + wrap.format(", ".join([f"*a{n - 1}"] * 9)) for n in range(1, 12)]
    return "\n".join(["scenarios: []", f"x-0: &a0 {first}", *rows])


def swollen_workbook():
    with zipfile.ZipFile(
        data := io.BytesIO(workbook([["input"], ["Hi"]])), "a", zipfile.ZIP_DEFLATED
    ) as book:
        book.writestr("xl/filler.xml", b" " * 200 * MIB)
    return data.getvalue()


def deep_protobuf(depth):
    def field(number, content):
        size, prefix = len(content), bytes([number << 3 | 2])
        return prefix + bytes([size & 127 | 128, size >> 7 & 127 | 128, size >> 14]) + content

    value = nested(depth, lambda inner: field(5, field(1, inner)), b"")
    return field(1, field(1, field(1, field(2, value))))


def deep_span(depth):
    value = nested(depth, lambda inner: {"arrayValue": {"values": [inner]}}, {"intValue": 1})
    return export([span(1) | {"attributes": [{"key": "a", "value": value}]}])


def tool_call(arguments):
    head = b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"evaluations_create","arguments":'
    return head + b'{"name":' + arguments + b"}}}"


def numbered(count, value):
    return {f"a{n}": value for n in range(count)}


# Each is the path, the body, the words that name the limit, and any headers.
PAST = {
    "body": ("/agents", lambda: b" " * 33 * MIB, "32 MiB"),
    "body without a length": ("/agents", lambda: [b" " * MIB] * 500, "32 MiB"),
    "body of a declared terabyte": ("/agents", lambda: b"", "32 MiB", {"Content-Length": str(2**40)}),
    "body nesting": ("/agents", lambda: {"name": nested(65)}, "64 levels"),
    "body of only brackets": ("/agents", lambda: b"[" * 500_000, "64 levels"),
    "body values": ("/agents", lambda: b'{"tools":%b}' % flood(b"{}", 32 * MIB), "1,000,000 values"),
    "body fields": ("/agents", lambda: numbered(999_000, 1), "100,000 fields"),
    "name": ("/agents", lambda: {"name": "a" * 30 * MIB}, "200 characters"),
    "description": ("/tools", lambda: {"name": "a", "description": "a" * 10_001}, "10000 characters"),
    "subject length": ("/agents", dict, "8192 characters", {"X-Core-Subject": "a" * 60_000}),
    "subject attributes": (
        "/agents",
        dict,
        "64 items",
        {"X-Core-Subject": json.dumps({"id": "a", "attributes": numbered(65, 1)})},
    ),
    "query fields": ("/agents?" + "a&" * 20_001, dict, "20,000 fields"),
    "scenarios": (
        "/evaluations/{suite}/runs",
        lambda: {"scenarios": [scenario("Hi")] * 100_000},
        "32",
    ),
    "steps": (SCENARIOS, lambda: scenario(*["Hi"] * 100_000), "32 items"),
    "checks": (SCENARIOS, lambda: checked(*[contains("a")] * 100_000), "16 items"),
    "variables": (SCENARIOS, lambda: scenario("Hi", variables=numbered(100_000, 1)), "32"),
    "variable length": (SCENARIOS, lambda: scenario("Hi", variables={"a": "a" * 8193}), "8192"),
    "mocked tools": (SCENARIOS, lambda: scenario("Hi", tool_mocks=numbered(65, [])), "64 items"),
    "mocks": (SCENARIOS, lambda: scenario("Hi", tool_mocks={"a": [{"result": 1}] * 65}), "64 items"),
    "repeats": ("/evaluations/{suite}/runs", lambda: {"repeats": 21}, "20"),
    "pattern length": (
        SCENARIOS,
        lambda: checked({"kind": "requires_pattern", "pattern": "a" * 2001}),
        "2000",
    ),
    "pattern width": (
        SCENARIOS,
        lambda: checked({"kind": "matches_pattern", "pattern": "a{201}", "max_match": 200}),
        "more than 200",
    ),
    "pattern size": (
        SCENARIOS,
        lambda: checked({"kind": "requires_pattern", "pattern": r"\pL{1000}" * 200}),
        "too large",
    ),
    "schema nesting": (SCENARIOS, lambda: schema(nested(65, lambda inner: {"not": inner}, {})), "64 levels"),
    "schema size": (SCENARIOS, lambda: schema({"properties": numbered(100_000, {})}), "20,000 values"),
    "schema pattern": (SCENARIOS, lambda: schema({"pattern": "a" * MIB}), "2,000 characters"),
    "schema references": (SCENARIOS, lambda: schema(doubling(40)), "40,000 steps"),
    "front matter": ("/skills", lambda: {"name": "a", "skill_md": f"---\n{'[' * 900_000}\n---"}, "8192"),
    "mcp body": ("/mcp", lambda: [b" " * MIB] * 100, "32 MiB", MCP),
    "mcp nesting": ("/mcp", lambda: tool_call(b"[" * 100 + b"]" * 100), "64 levels", MCP),
    "mcp values": ("/mcp", lambda: tool_call(flood(b"{}", 31 * MIB)), "1,000,000 values", MCP),
    "files": (IMPORT, lambda: {"files": upload("a")["files"] * 201}, "200 items"),
    "file size": (IMPORT, lambda: upload("a" * 10_000_001), "10 MB"),
    "yaml nesting": (IMPORT, lambda: upload("[" * 5_000_000), "64"),
    "yaml block nesting": (IMPORT, lambda: upload("- " * 2_000_000), "64"),
    "json file nesting": (IMPORT, lambda: upload("[" * 5_000_000, "s.json"), "64"),
    "yaml aliases": (IMPORT, lambda: upload(aliases("a")), "500,000 values"),
    "yaml aliases of a long text": (IMPORT, lambda: upload(aliases("a" * MIB)), "20,000,000 characters"),
    "list items": (IMPORT, lambda: upload(b'{"tests":%b}' % flood(b"{}", 9_000_000), "s.json"), "10,000"),
    "table rows": (IMPORT, lambda: upload("input\n" + "a\n" * 4_000_000, "s.csv"), "50,000"),
    "workbook": (IMPORT, lambda: upload(swollen_workbook(), "s.xlsx"), "50 MB"),
    "line length": (LINES, lambda: [b"a" * MIB] * 500, "16 MiB"),
    "line nesting": (LINES, lambda: jsonl(line(more=nested(65))), "64 levels"),
    "line of only brackets": (LINES, lambda: b"[" * 500_000, "64 levels"),
    "line values": (LINES, lambda: b'{"more":%b}' % flood(b"{}", 16 * MIB), "1,000,000 values"),
    "line messages": (LINES, lambda: jsonl(line("a", *[user("a")] * 20_001)), "20000 items"),
    "lines gzip": (LINES, lambda: bomb(10_000), "200 times", GZIP),
    "new agents": (LINES, lambda: jsonl(*(line(agent=f"new-{n}") for n in range(101))), "100"),
    "export": (SPANS, lambda: [b" " * MIB] * 500, "64 MiB"),
    "export gzip": (SPANS, lambda: bomb(10_000), "200 times", GZIP | PROTO),
    "export values": (SPANS, lambda: b'{"resourceSpans":%b}' % flood(b"{}", 64 * MIB), "5,000,000 values"),
    "export spans": (SPANS, lambda: protobuf(export([span(1)] * 1000)) * 1000, "100,000 spans", PROTO),
    "export nesting": (SPANS, lambda: deep_span(200), "nested"),
    "protobuf nesting": (SPANS, lambda: deep_protobuf(5000), "nested", PROTO),
    "trace spans": (SPANS, lambda: export(span(n + 1) for n in range(5001)), "5000 spans"),
}


@pytest.fixture(scope="module")
def suite(guarded):
    agent = guarded.agent("limits")
    return guarded.api("POST", "/evaluations", {"name": "Limits", "agents": [agent["id"]]})["id"]


@pytest.mark.parametrize("limit", PAST)
def test_the_api_refuses_what_is_past(guarded, suite, limit):
    path, make, words, *headers = PAST[limit]
    body = make()
    with guarded.capped(**REFUSING):
        status, text = guarded.post(path.format(suite=suite), body, *headers)
    # An import, an export and an MCP call report the refusal of a part inside a 200.
    assert 400 <= status < 500 or (status == 200 and path in (LINES, SPANS, "/mcp")), text[:500]
    assert words in text[:2000] and len(text) < 20_000


CONSOLE = {
    "form size": (lambda web: web.form("agents/new", {"name": "a" * 33 * MIB}), "32 MiB"),
    "form fields": (lambda web: web.form("agents/new", numbered(20_001, "")), "20,000 fields"),
    "form nesting": (
        lambda web: web.form("tools/new", {"name": "a", "parameters": "[" * 500_000}),
        "64 levels",
    ),
    "suite size": (lambda web: web.upload("suites/import", "file", {"s.yaml": b"a" * 100 * MIB}), "10 MB"),
    "suite files": (lambda web: web.upload("suites/import", "others", numbered(201, b"a")), "200"),
    "upload gzip": (lambda web: web.upload("imports", "file", {"a.gz": bomb(10_000)}), "200 times"),
    "upload size": (
        lambda web: web.upload("imports", "file", {"a.jsonl": b"a"}, {"Content-Length": str(3 * 2**30)}),
        "2 GiB",
    ),
}


@pytest.mark.parametrize("limit", CONSOLE)
def test_the_console_refuses_what_is_past(guarded, limit):
    send, words = CONSOLE[limit]
    with guarded.capped(**REFUSING):
        status, text = send(guarded)
    assert 400 <= status < 500 and words in text, (status, text.partition("<main")[2][:1500] or text[:500])


def test_headers_past_the_servers_buffer_are_refused(guarded):
    with guarded.capped(**REFUSING):
        assert guarded.post("/agents", {}, {"X-Filler": "a" * 2 * MIB})[0] == 431


def test_the_rate_limit_holds_for_one_key_only(serve):
    instance = serve(CORE_RATE_LIMIT="20")
    other = instance.api("POST", "/keys", {"name": "other", "capabilities": ["agents"]})["secret"]
    answers = [instance.request("GET", "/agents") for _ in range(100)]
    refused = [text for status, text in answers if status == 429]
    assert len(refused) >= 60 and "20 requests a minute" in refused[0]  # A new minute may begin on the way.
    assert instance.request("GET", "/agents", headers={"Authorization": f"Bearer {other}"})[0] == 200
