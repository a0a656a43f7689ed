"""Input just within a limit, in its costliest shape, takes time and memory in proportion."""

import itertools
import json
import random
import time

import pytest

from improvements.pseudonymisation.pseudonymiser import Pseudonymiser
from runtime.traffic.otlp import PROTOBUF
from tests.chaos.guarded import MIB, WORKING
from tests.support.files import upload
from tests.support.model_server import calls, raw
from tests.support.running import contains, scenario, step
from tests.support.spans import chat, export, order_trace, protobuf, span, text
from tests.support.traffic import assistant, jsonl, line, tool_use, user

_numbers = itertools.count(1)


def made(guarded, path, **fields):
    return guarded.api("POST", path, {"name": f"n{next(_numbers)}", **fields})


def agent(guarded, **fields):
    return guarded.agent(f"n{next(_numbers)}", **fields)


def hosted(guarded, server, script, **fields):
    model = made(guarded, "/models", provider="openai", base_url=server.url)["name"]
    server.script(model, script)
    return made(guarded, "/agents", model=model, **fields)


def answered(guarded, path, body, *headers, expect=(200, 201), **options):
    body = json.dumps(body).encode() if isinstance(body, dict) else body
    with guarded.capped(**WORKING):
        status, reply = guarded.post(path, body, *headers, **options)
    assert status in expect, reply[:500]
    return reply


def turn(guarded, asked, **options):
    return answered(guarded, "/responses", {"agent_id": asked["id"], "input": "Hi"}, **options)


@pytest.mark.parametrize(
    "body",
    [
        lambda: {f"a{n}": 1 for n in range(100_000)},
        lambda: {"name": "a", "tools": [float("nan")] * 999_000},
        lambda: {"name": "a", "tools": [{}] * 490_000},
    ],
    ids=["unknown fields", "no numbers", "wrong items"],
)
def test_a_body_that_is_wrong_throughout(guarded, body):
    assert len(answered(guarded, "/agents", body(), expect=[422])) < 20_000


CHECKS = {
    "long texts": lambda n: contains(f"{n} " + "a" * 1900),
    "long patterns": lambda n: {"kind": "requires_pattern", "pattern": f"{n % 512}" + "(a|b)" * 350},
    "wide patterns": lambda n: {"kind": "requires_pattern", "pattern": rf"{n % 64}\pL{{1,200}}"},
    "schemas": lambda n: {
        "kind": "valid_json",
        "schema": {"properties": {f"a{n % 512}": {"type": "string"}}},
    },
}


@pytest.mark.parametrize("kind", CHECKS)
def test_the_fullest_suite(guarded, kind):
    checks = map(CHECKS[kind], itertools.count())
    full = [scenario(*(step("Hi", *itertools.islice(checks, 16)) for _ in range(32))) for _ in range(32)]
    suite = made(guarded, "/evaluations", agents=[agent(guarded)["id"]])
    answered(guarded, f"/evaluations/{suite['id']}/versions", {"agents": suite["agents"], "scenarios": full})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("s.yaml", lambda: "scenarios: []\n" + "".join(f"x-{n}: [{'a, ' * 9000}]\n" for n in range(50))),
        ("s.csv", lambda: "input\n" + ("a " * 50_000 + "\n") * 32),
        ("s.csv", lambda: "input" + ",a" * 2_000_000),
        ("s.yaml", lambda: "tests: [{vars: {a: b}}]\nprompts: ['" + "{{ {% " * 150_000 + "']"),
    ],
    ids=["many values", "long cells", "many columns", "open braces"],
)
def test_the_largest_file(guarded, name, content):
    answered(guarded, "/evaluations/import", upload(content(), name, dry_run=True), expect=[200, 413, 422])


CONVERSATIONS = {
    "turns": lambda: [user("a" * 700), assistant("b" * 700)] * 10_000,
    "calls": lambda: [user("a"), *(m for n in range(9999) for m in tool_use(f"t{n}", "Error: no", f"c{n}"))],
    "text": lambda: [user("a " * 7 * MIB), assistant("b")],
}


@pytest.mark.parametrize("kind", CONVERSATIONS)
def test_the_longest_conversation(guarded, kind):
    report = answered(guarded, "/conversations/import", jsonl(line(kind, *CONVERSATIONS[kind]())))
    assert json.loads(report)["imported"] == 1
    with guarded.capped(**WORKING):
        assert (
            guarded.page(f"conversations/{guarded.api('GET', '/threads?limit=1')['data'][0]['id']}")[0] == 200
        )


def model_call(n, **options):
    return span(n, chat([text("user", "Hi")], text("assistant", f"Hello {n}"), (1, 1)), at=n / 10, **options)


TRACES = {
    "a chain": lambda: [model_call(n, trace=1, parent=n - 1) for n in range(1, 5001)],
    "a fan": lambda: [model_call(n, trace=2, parent=int(n > 1)) for n in range(1, 5001)],
    "a ring": lambda: [model_call(n, trace=3, parent=n % 5000 + 1) for n in range(1, 5001)],
    "many traces": lambda: [each for n in range(10, 5010) for each in order_trace(n)],
    "long texts": lambda: [
        each for n in range(6000, 6030) for each in order_trace(n, question="a " * 500_000)
    ],
}


@pytest.mark.parametrize("kind", TRACES)
def test_the_largest_export(guarded, kind):
    body = protobuf(export(TRACES[kind]()))
    assert answered(guarded, "/otlp/v1/traces", body, {"Content-Type": PROTOBUF}) == ""


def letters(count):
    return "".join(random.Random(1).choices("ab", k=count))


ARGUMENTS = {
    "a pattern that backtracks": ({"pattern": "^(a+)+$"}, lambda: "a" * MIB + "!"),
    "a pattern with many states": ({"pattern": "a[ab]{999}c"}, lambda: letters(200_000)),
    "unique objects": ({"uniqueItems": True}, lambda: [{"a": n} for n in range(100_000)]),
    "many choices": ({"items": {"anyOf": [{"const": n} for n in range(2000)]}}, lambda: [1999] * 20_000),
    "a long enum": ({"items": {"enum": list(range(15_000))}}, lambda: [14_999] * 20_000),
    "many properties": ({"properties": {f"a{n}": {"type": "string"} for n in range(6000)}}, dict),
}


@pytest.mark.parametrize("kind", ARGUMENTS)
def test_a_slow_json_schema(guarded, server, kind):
    schema, value = ARGUMENTS[kind]
    with guarded.capped(**WORKING):
        tool = made(guarded, "/tools", parameters={"properties": {"a": schema}}, http={"url": server.url})
    asked = calls((tool["name"], {"a": value()}))
    turn(
        guarded,
        hosted(guarded, server, lambda body: "Done" if body["messages"][1:] else asked, tools=[tool["name"]]),
    )


@pytest.mark.parametrize(
    "path",
    [
        "sort_by(rows[?a > `1`], &a)[*].{b: a} | [-1].b",
        "|".join(["[@,@]"] * 80),
        "rows" + "|[@,@][]" * 60,
        "'a'" + "|join('',[@,@])" * 33,
    ],
    ids=["sorting", "doubled nesting", "doubled lists", "doubled text"],
)
def test_a_slow_jmespath(guarded, server, path):
    url = server.route("/agent", lambda _: raw(200, {"rows": [{"a": n} for n in range(100_000)]}))
    endpoint = {"protocol": "http", "url": url, "request": {}, "answer_path": path}
    turn(guarded, made(guarded, "/agents", endpoint=endpoint), expect=[201, 502])


def rewritten(parts, every, mark):
    return [f"{mark}{part}" if n % every == 1 else part for n, part in enumerate(parts)]


TEXTS = {
    "distinct lines": ("\n", [str(n) for n in range(100_000)]),
    "repeated lines": ("\n", [str(n % 101) for n in range(4900)]),
    "repeated words": (" ", [f"w{n % 101}" for n in range(4900)]),
    "many long lines": (" ", [f"w{n % 101}" + "\n" * (n % 1000 == 0) for n in range(150_000)]),
}


@pytest.mark.parametrize("kind", TEXTS)
def test_a_diff_and_a_merge_of_long_texts(guarded, kind):
    between, parts = TEXTS[kind]
    path = f"agents/{agent(guarded, instructions=between.join(parts))['id']}"
    ours, theirs = (between.join(rewritten(parts, *how)) for how in ((2, "a"), (3, "b")))
    as_operator = {"Authorization": "", "Cookie": guarded.cookie, "X-CSRFToken": "a" * 32}
    twin = f"/tenants/{guarded.tenant_id}/{path}"
    answered(guarded, twin, {"instructions": ours}, as_operator, method="PATCH")
    answered(guarded, f"/{path}", {"instructions": theirs}, method="PATCH")
    with guarded.capped(**WORKING):
        assert guarded.page(f"{path}/versions/2")[0] == 200
    answered(guarded, f"{twin}/versions/2/publish", {}, as_operator, expect=[200, 201, 409])


@pytest.mark.parametrize(
    "glob", ["{}" + "*a" * 98, "*{}" + "?" * 190, "{}" + "a" * 190], ids=["*", "?", "plain"]
)
def test_the_longest_policy(guarded, glob):
    guarded.agent("a" * 190 + str(next(_numbers)))
    policy = {"agents": [glob.format(n) for n in range(1000)]}
    key = made(guarded, "/keys", capabilities=["agents", "management"], policy=policy)
    headers, began = {"Authorization": f"Bearer {key['secret']}"}, time.monotonic()
    answered(guarded, "/agents", None, headers, method="GET")
    assert time.monotonic() - began < WORKING["seconds"]  # The database does this work.
    narrower = {"agents": [name.replace("*", "b").replace("?", "b") for name in policy["agents"]]}
    answered(
        guarded, "/keys", {"name": key["name"] + "b", "capabilities": ["agents"], "policy": narrower}, headers
    )


@pytest.mark.parametrize(
    "cron", ["0 0 29 2 */7", "* * 31 2,4 *", "* * */31 2 1#5", "0," * 90 + "0 0 LW 2 5L"]
)
def test_a_cron_expression_that_is_seldom_due(guarded, cron):
    suite = made(guarded, "/evaluations", agents=[agent(guarded)["id"]])
    body = {"kind": "evaluation", "evaluation_id": suite["id"], "cron": cron, "timezone": "Europe/Amsterdam"}
    reply = json.loads(answered(guarded, "/schedules", body, expect=[201, 422]))
    assert [error["field"] for error in reply.get("errors", [])] in ([], ["cron"])


REPEATED = [
    *(
        "a",
        "1",
        "1 ",
        "1-",
        "1.",
        "a.",
        "a@",
        "A ",
        "Jan ",
        "van de ",
        "+31 6 ",
        " ",
        "\n",
        "é",
        "[",
        '{"a":',
    ),
    *("my name is ", "http://a/", "Kerkstraat 1 ", "jan@example.com ", "[PERSON_1]", "NL91 ", "a:", "J. "),
]


@pytest.mark.parametrize("piece", REPEATED)
def test_the_pseudonymiser_is_linear_in_repetitive_text(piece):
    def seconds(size):
        began = time.process_time()
        Pseudonymiser().text(piece * (size // len(piece)))
        return time.process_time() - began

    seconds(100)
    short, long = seconds(10_000), seconds(100_000)
    print(f"{short:.2f} s, and {long:.2f} s for ten times as much")
    assert long < max(30 * short, 0.5) and long < WORKING["seconds"]
