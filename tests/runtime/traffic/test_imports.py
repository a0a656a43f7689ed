import codecs
import gzip
import json
from collections import Counter

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from runtime.traffic import intake, lines, schemas, streams
from runtime.turns.models import Response, Trace
from tenants.operators.roles import Role
from tests.support.clients import Api, at_once
from tests.support.recordings import DATA, needs_data
from tests.support.traffic import assistant, jsonl, line, load, only_thread, tool_use, user


@needs_data
def test_recorded_conversations_import_with_their_true_counts_and_only_once(api):
    truths, imported = {}, 0
    for folder in ("tau-bench", "tau2-bench", "agentdojo"):
        truths |= json.loads((DATA / folder / "ground_truth.json").read_text())
        for path in (DATA / folder).glob("*.jsonl"):
            report = load(api, path.read_bytes())
            assert load(api, path.read_bytes()) == {
                "imported": 0,
                "skipped": report["imported"],
                "errors": [],
            }
            imported += report["imported"]
    assert (imported, len(truths)) == (468, 5)
    for agent, truth in truths.items():
        turns = Response.objects.filter(agent__name=agent).values_list("tools_called", "tools_failed")
        counts = [
            len(turns),
            sum(len(called) for called, _ in turns),
            sum(len(failed) for _, failed in turns),
        ]
        assert counts == [truth["user_turns"], truth["tool_calls"], truth["tool_errors"]], agent


def test_a_line_becomes_a_thread_with_turns_signals_and_traces(api):
    messages = [
        {"role": "system", "content": "Be brief."},
        assistant("Welcome!"),
        user("Where is order 7?"),
        *tool_use("find_order", "Error: no such order"),
        *tool_use("find_order", "fine", is_error=True),
        *tool_use("find_parcel", '{"error": null}'),
        assistant("It is lost."),
        user("Bye"),
    ]
    fields = {"started_at": "2026-03-01T10:00:00+01:00", "subject_id": 7, "feedback": "down", "plan": "gold"}
    assert load(api, line(12, *messages, **fields)) == {"imported": 1, "skipped": 0, "errors": []}
    thread = only_thread(api)
    assert (thread["external_id"], thread["subject_id"], thread["metadata"]) == ("12", "7", {"plan": "gold"})
    assert (thread["created_at"], thread["outcome"]) == ("2026-03-01T09:00:00Z", "thumbs_down")
    first, second = thread["responses"]
    assert [call["error"] for call in first["tool_calls"]] == ["Error: no such order", "fine", None]
    assert (first["output_text"], first["rating"], first["cost_eur"]) == ("It is lost.", "down", None)
    assert (second["input"], second["output_text"], second["rating"]) == ("Bye", "", None)
    trace = api.get(f"/responses/{first['id']}/trace")
    assert (trace["system"], trace["details"]["opening"]) == ("Be brief.", [assistant("Welcome!")])
    assert [agent["name"] for agent in api.list("/agents")] == ["support"]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (b'{"id": "x", "agent"', "Not JSON"),
        (b"[]", "as an object"),
        (b"[" * 5000, "Not JSON"),
        ('{"id": "é"}'.encode("cp1252"), "UTF-8"),
        (json.dumps(line("x", score=float("nan"))).encode(), "score: Input should be a finite number"),
        (line("x", {"role": "robot", "content": "Hi"}), "messages.0.role"),
        (line("x", {"role": "user", "text": "Hi"}), "messages.0.content: Field required"),
        (line("x", user("Hi"), {"role": "assistant", "tool_calls": ["find"]}), "messages.1.tool_calls"),
        (b'{"id": "x"}\r{"id": "y"}', "line feed"),
        ('{"id": "x"}'.encode("utf-16-le"), "UTF-8"),
        (b"[", "JSON Lines"),
        (line("x", assistant("Hi")), "at least one user message"),
        (line("x", user("Hi"), {"role": "assistant", "tool_calls": [{"id": "a"}]}), "messages.1.tool_calls"),
        (line("x", started_at="01/03/2026"), "started_at: Input should be a valid datetime"),
        (line("x", started_at="20260301"), "started_at: Input should be an RFC 3339 time"),
        (b'{"id": "x"}{"id": "y"}', "--data-binary"),
        (gzip.compress(b"{}", mtime=0), "Content-Encoding: gzip"),
        (line("x", started_at="9999-12-31T23:59:59Z"), "started_at"),
        (line("x", feedback={"rating": 5}), "feedback.rating"),
        (line("x", agent=" "), "agent"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_reported_with_its_place_and_costs_no_other(api, bad, message):
    report = load(api, line("a"), b"", bad, line("b"))
    assert (report["imported"], [error["line"] for error in report["errors"]]) == (2, [3])
    assert message in report["errors"][0]["message"]


def test_a_file_as_windows_saves_it_or_gzipped_gives_the_same(api):
    content = codecs.BOM_UTF8 + jsonl(line("a"), line("b")).replace(b"\n", b"\r\n") + b"\r\n\r\n"
    assert load(api, content) == {"imported": 2, "skipped": 0, "errors": []}
    assert load(api, gzip.compress(content), headers={"Content-Encoding": "gzip"})["skipped"] == 2
    assert load(api, content, headers={"Content-Encoding": "gzip"}, expect=400)["code"] == "malformed"


@pytest.mark.parametrize("content", [b"", codecs.BOM_UTF8 + b"\r\n \n"])
def test_a_body_without_a_conversation_says_so(api, content):
    assert "no conversation" in load(api, content, expect=400)["detail"]


def test_a_time_as_postgresql_writes_it_and_an_emoji_cut_in_half_are_read(api):
    load(api, line("a", user("\ude00 \U0001f600 \\ud83d \\\ud83d"), started_at="2026-03-01 10:00:00.5+01"))
    thread = only_thread(api)
    assert thread["created_at"] == "2026-03-01T09:00:00.500000Z"
    assert thread["responses"][0]["input"] == "\ufffd \U0001f600 \\ud83d \\\ufffd"


ORDER, GONE = {"order": 7}, "Error: gone"
LANGCHAIN = [
    {"type": "human", "content": "Where?"},
    {"type": "ai", "content": "", "tool_calls": [{"id": "a", "name": "find", "args": ORDER}]},
    {"type": "tool", "tool_call_id": "a", "content": GONE},
    {"type": "ai", "content": "Lost."},
]


def stored_by_ai_sdk(use):
    step, looking, lost = (
        {"type": "step-start"},
        *({"type": "text", "text": t} for t in ("Looking.", "Lost.")),
    )
    return [
        {"role": "user", "parts": [{"type": "text", "text": "Where?"}]},
        {"role": "assistant", "parts": [step, looking, use, step, lost]},
    ]


SHAPES = {
    "langchain": LANGCHAIN,
    "langchain_stored": [{"type": each["type"], "data": each} for each in LANGCHAIN],
    "responses": [
        user("Where?"),
        {"type": "reasoning", "summary": []},
        {"type": "function_call", "id": "fc_1", "call_id": "a", "name": "find", "arguments": '{"order": 7}'},
        {"type": "function_call_output", "call_id": "a", "output": GONE},
        assistant([{"type": "output_text", "text": "Lost."}]),
    ],
    "langchain_dumped": [{"lc": 1, "type": "constructor", "kwargs": each} for each in LANGCHAIN],
    "responses_mcp": [
        user("Where?"),
        {"type": "mcp_list_tools", "tools": []},
        {"type": "mcp_call", "id": "a", "name": "find", "arguments": '{"order": 7}', "error": GONE},
        assistant("Lost."),
    ],
    "anthropic_mcp": [
        user("Where?"),
        assistant(
            [
                {"type": "mcp_tool_use", "id": "a", "name": "find", "input": ORDER},
                {"type": "mcp_tool_result", "tool_use_id": "a", "content": [{"type": "text", "text": GONE}]},
                {"type": "text", "text": "Lost."},
            ]
        ),
    ],
    "ai_sdk_stored": stored_by_ai_sdk(
        {"type": "tool-find", "toolCallId": "a", "state": "output-error", "input": ORDER, "errorText": GONE}
    ),
    "ai_sdk_4_stored": stored_by_ai_sdk(
        {
            "type": "tool-invocation",
            "toolInvocation": {
                "state": "result",
                "toolCallId": "a",
                "toolName": "find",
                "args": ORDER,
                "result": GONE,
            },
        }
    ),
    "gemini": [
        {"role": "user", "parts": [{"text": "Where?"}]},
        {"role": "model", "parts": [{"functionCall": {"name": "find", "args": ORDER}}]},
        {"role": "user", "parts": [{"functionResponse": {"name": "find", "response": {"error": GONE}}}]},
        {"role": "model", "parts": [{"text": "Lost."}]},
    ],
    "bedrock": [
        user([{"text": "Where?"}]),
        assistant([{"toolUse": {"toolUseId": "a", "name": "find", "input": ORDER}}]),
        user([{"toolResult": {"toolUseId": "a", "status": "error", "content": [{"text": GONE}]}}]),
        assistant([{"reasoningContent": {"reasoningText": {"text": "Hm"}}}, {"text": "Lost."}]),
    ],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_other_makers_messages_give_the_same_turn(api, shape):
    assert load(api, line("a", *SHAPES[shape]))["errors"] == []
    (turn,) = only_thread(api)["responses"]
    assert (turn["input"], turn["output_text"]) == ("Where?", "Lost.")
    assert turn["tool_calls"] == [{"name": "find", "arguments": ORDER, "error": GONE}]


def test_a_tool_that_the_provider_ran_counts_as_a_call(api):
    search = {"type": "web_search_call", "id": "a", "status": "failed", "action": {"query": "x"}}
    refused = {"type": "web_search_tool_result_error", "error_code": "unavailable"}
    blocks = [
        {"type": "server_tool_use", "id": "b", "name": "web_search", "input": {"query": "x"}},
        {"type": "web_search_tool_result", "tool_use_id": "b", "content": refused},
    ]
    assert load(api, line("a", user("Hi"), search, assistant(blocks)))["errors"] == []
    assert Response.objects.get().tools_failed == ["web_search", "web_search"]


def test_a_line_that_is_too_long_or_too_deep_costs_no_other(api, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_BYTES", 2**20)
    deep = json.loads("[" * 70 + "]" * 70)
    report = load(api, line("long", user("x" * 2**21)), line("deep", extra=deep), line())
    assert report["imported"] == 1
    assert [error["message"] for error in report["errors"]] == [
        "The line is longer than 1 MiB",
        "extra.0.0: Nested more than 64 levels deep",
    ]


def test_gzip_that_expands_past_the_limit_is_refused(api, monkeypatch):
    monkeypatch.setattr(streams, "FREE_BYTES", 2**20)
    refusal = load(api, gzip.compress(b" " * 2**23), headers={"Content-Encoding": "gzip"}, expect=413)
    assert "200 times" in refusal["detail"]


def test_a_nul_is_cleaned_wherever_it_stands(api):
    nul = line("a\0", user("b\0"), *tool_use("c\0", "d\0"), agent="e\0", subject_id="f\0", **{"g\0": "h\0"})
    assert [load(api, nul)["imported"] for _ in range(2)] == [1, 0]
    assert only_thread(api)["responses"][0]["input"] == "b\ufffd"


def test_a_grown_conversation_adds_only_what_is_new_and_an_older_copy_undoes_nothing(api):
    messages = [
        user("One"),
        assistant("1"),
        user("Two"),
        *tool_use("count", "2"),
        assistant("2"),
        user("Three"),
    ]
    load(api, line("a", *messages[:3]))
    before = only_thread(api)["responses"]
    api.post(f"/responses/{before[1]['id']}/feedback", {"rating": "up"})
    assert load(api, line("a", *messages), line("a", *messages[:4]), line("a", *messages))["skipped"] == 2
    after = only_thread(api)["responses"]
    assert after[0] == before[0]
    assert (after[1]["id"], after[1]["output_text"], after[1]["rating"]) == (before[1]["id"], "2", "up")
    assert [turn["input"] for turn in after] == ["One", "Two", "Three"]


def test_feedback_and_a_person_may_come_later_but_the_person_cannot_change(api):
    load(api, line())
    assert [load(api, line(feedback="down", subject_id="u-1"))["imported"] for _ in range(2)] == [1, 0]
    (turn,) = only_thread(api)["responses"]
    assert (turn["outcome"], turn["subject_id"]) == ("thumbs_down", "u-1")
    assert "another person" in load(api, line(subject_id="u-2"))["errors"][0]["message"]


def test_two_clients_that_send_the_same_file_store_it_once(api, monkeypatch):
    monkeypatch.setattr(lines, "BATCH_LINES", 10)
    conversations = [line(f"c-{number}", agent=f"agent-{number % 2}") for number in range(60)]
    reports = at_once(
        3, lambda n: load(Api(api.tenant_id, secret=api.secret), *conversations[:: n % 2 or -1])
    )
    assert sum(report["imported"] for report in reports) == Response.objects.count() == 60
    assert len(api.list("/agents")) == 2


def test_an_optional_field_that_was_exported_blank_is_absent(api):
    assert load(api, line(started_at="", subject_id=" ", feedback=""))["errors"] == []
    assert (only_thread(api)["subject_id"], only_thread(api)["outcome"]) == (None, "ok")


def test_a_time_without_a_zone_is_utc(api):
    load(api, line(started_at="2026-03-01 10:00"))
    assert only_thread(api)["created_at"] == "2026-03-01T10:00:00Z"


def test_history_is_listed_by_when_it_happened(api):
    load(api, *(line(f"c-{day}", started_at=f"2026-03-0{day}T10:00:00Z") for day in (2, 3, 1)))
    assert [thread["external_id"] for thread in api.list("/threads")] == ["c-3", "c-2", "c-1"]
    for route in ("/threads", "/responses"):
        (found,) = api.list(f"{route}?since=2026-03-02T10:00:00Z&until=2026-03-03T10:00:00Z")
        assert found["created_at"] == "2026-03-02T10:00:00Z"
        assert len(api.list(f"{route}?since=0001-01-01T00:00:00Z&until=9999-12-31T23:59:59Z")) == 3


def test_with_tracing_off_no_trace_is_stored_and_the_signals_are(api):
    api.patch("/organisation", {"tracing_enabled": False})
    load(api, line("a", user("Hi"), *tool_use("find_order", "Error: down"), assistant("Sorry")))
    assert not Trace.objects.exists()
    assert Response.objects.values_list("tools_failed", "outcome").get() == (["find_order"], "tool_error")


def test_an_ingest_key_writes_within_its_policy_and_reads_nothing(api, outsider):
    sender = api.with_key(["ingest", "threads"], policy={"agents": ["supp*"]})
    report = load(sender, line("a"), line("b", agent="billing"))
    assert (report["imported"], report["errors"][0]["line"]) == (1, 2)
    assert sender.list("/threads") == outsider.list("/threads") == []
    assert load(outsider, line("a"))["imported"] == 1
    load(api.with_key(["threads"]), line(), expect=403)
    load(api.as_operator(Role.VIEWER), line(), expect=403)
    assert load(api.as_operator(Role.EDITOR), line())["imported"] == 1


def test_floods_of_errors_and_of_new_agents_are_bounded(api, monkeypatch):
    monkeypatch.setattr(schemas, "MAX_LISTED", 2)
    monkeypatch.setattr(intake, "MAX_NEW_AGENTS", 1)
    report = load(api, *(line(agent=f"agent-{number}") for number in range(6)))
    assert Counter("new agents" in error["message"] for error in report["errors"]) == {True: 2, False: 1}
    assert report["errors"][-1] == {
        "line": 6,
        "message": "3 more lines were refused, of which this is the last.",
    }


def test_a_batch_takes_as_many_queries_as_one_line(api):
    def queries(ids):
        with CaptureQueriesContext(connection) as captured:
            load(api, *map(line, ids))
        return len(captured)

    load(api, line())
    assert queries(["one"]) == queries(range(100))


def test_another_conversation_under_a_stored_id_is_refused_and_not_spliced_on(api):
    greeting = user("Hi"), assistant("Hello")
    load(api, line(1, *greeting, user("My card is gone"), assistant("Blocked")))
    before, other = only_thread(api), [*greeting, user("Where is order 7?"), assistant("At the depot")]
    report = load(api, line(1, *other), line(1, *other, user("Thanks")), line(1, user("Good day")))
    assert (report["imported"], report["skipped"], only_thread(api)) == (0, 0, before)
    assert ["user message 2 differs" in error["message"] for error in report["errors"]] == [True, True, False]


def test_the_person_that_a_request_works_for_counts_as_one_that_a_line_names(api):
    load(api, line())
    assert load(api.for_subject("u-1"), line())["imported"] == 1
    longer = line("c-1", user("Hello"), assistant("Hi"), user("It is me, the other one"))
    assert "another person" in load(api.for_subject("u-2"), longer)["errors"][0]["message"]
    assert (only_thread(api)["subject_id"], only_thread(api)["turn_count"]) == ("u-1", 1)


def test_keys_and_words_in_another_case_mean_the_same(api):
    call = {"id": "a", "function": {"name": "find_order", "arguments": "{}"}}
    messages = [
        {"Role": " User ", "Content": "Hi"},
        {"role": "assistant", "toolCalls": [call]},
        {"role": "tool", "toolCallId": "a", "content": "No", "isError": "True"},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a", "content": "Yes", "is_error": "false", "error": "None"},
    ]
    fields = {"subjectId": "u-1", "Started At": "2026-03-01T10:00:00Z", "FEEDBACK": "Down", "ID": 5}
    assert load(api, line("a", *messages, **fields))["errors"] == []
    thread = only_thread(api)
    assert [thread[name] for name in ("subject_id", "created_at", "outcome", "metadata")] == [
        "u-1",
        "2026-03-01T10:00:00Z",
        "thumbs_down",
        {"ID": 5},
    ]
    (turn,) = thread["responses"]
    assert (turn["input"], [call["error"] for call in turn["tool_calls"]]) == ("Hi", ["No", None])


@pytest.mark.parametrize(
    ("ids", "results", "errors"),
    [
        ("ab", [{"name": "second"}, {"name": "first"}], [None, "Error: no"]),
        ("ab", [{}, {}], ["Error: no", None]),
        ([None, None], [{}, {}], ["Error: no", None]),
        ([None, None], [{"tool_call_id": "x", "name": "second"}, {}], [None, "Error: no"]),
        ("ab", [{"tool_call_id": "x"}, {"tool_call_id": "a"}], [None, None]),
    ],
)
def test_a_result_without_its_calls_id_is_paired_by_name_or_else_in_order(api, ids, results, errors):
    calls = [
        {"id": id, "function": {"name": name}} for id, name in zip(ids, ["first", "second"], strict=True)
    ]
    told = [
        {"role": "tool", "content": text} | it for it, text in zip(results, ["Error: no", "Yes"], strict=True)
    ]
    load(api, line("a", user("Hi"), {"role": "assistant", "tool_calls": calls}, *told))
    assert [call["error"] for call in only_thread(api)["responses"][0]["tool_calls"]] == errors
