import gzip
import itertools
import json

import pytest
from django.db import OperationalError

from runtime.traffic import otlp, traces
from runtime.turns.models import Response, SpanSet, Thread, Trace
from runtime.turns.records import OWN_TRACE_PREFIX
from tenants.work import tick
from tests.support.clients import Api, at_once
from tests.support.dump import database_dump
from tests.support.running import scenario
from tests.support.spans import chat, export, order_trace, protobuf, span, text
from tests.support.traffic import line, load, only_thread, send_spans

PATH = "/otlp/v1/traces"
SESSION = {"gen_ai.conversation.id": "s-1", "user.id": "u-1"}


def test_a_trace_is_a_turn_priced_by_the_organisations_model(api, build):
    build.model("ours", upstream_model="gpt-x")
    assert send_spans(api, order_trace(**SESSION)) == {}
    thread = only_thread(api)
    (turn,) = thread["responses"]
    assert (thread["external_id"], thread["subject_id"], thread["origin"]) == ("s-1", "u-1", "otlp")
    assert (turn["input"], turn["output_text"], turn["latency_ms"]) == (
        "Where is order 7?",
        "It ships today.",
        3000,
    )
    assert turn["tool_calls"] == [{"name": "find_order", "arguments": {"number": "parcel-7"}, "error": None}]
    assert (turn["usage"]["input_tokens"], turn["usage"]["output_tokens"], turn["cost_eur"]) == (
        300,
        30,
        0.00036,
    )
    trace = api.get(f"/responses/{turn['id']}/trace")
    assert (trace["system"], len(trace["spans"])) == ("You are the shop's assistant.", 4)
    assert api.list("/usage") == []
    (entry,) = api.list("/audit?action=responses.created")
    assert (entry["actor"], entry["details"]) == (api.key_id, {"turns": 1})


@pytest.mark.parametrize(("model", "cost"), [("gpt-x-2026-08-06", 0.00028), ("gpt-x-mini", None)])
def test_cached_tokens_are_part_of_the_input_and_an_unknown_model_has_no_cost(api, build, model, cost):
    build.model("gpt-x", cached_input_price_eur=0.1)
    call = chat([text("user", "Hi")], text("assistant", "Hello"), (1000, 0), model)
    send_spans(api, [span(1, call | {"gen_ai.usage.cache_read.input_tokens": 800})])
    assert only_thread(api)["responses"][0]["cost_eur"] == cost


@pytest.mark.parametrize(
    ("tokens", "error", "known"), [((9, None), None, 0), ((None, 9), None, 0), ((9, None), "cut", 1)]
)
def test_a_count_that_a_finished_call_leaves_out_is_unknown_and_not_zero(api, build, tokens, error, known):
    build.model("gpt-x")
    send_spans(api, [span(1, chat([text("user", "Hi")], text("assistant", "Hello"), tokens), error=error)])
    (turn,) = only_thread(api)["responses"]
    assert (turn["usage"]["output_tokens"], turn["cost_eur"]) == ((0, 0.000009) if known else (None, None))


@pytest.mark.parametrize("tracing", [True, False])
def test_spans_in_any_order_one_at_a_time_give_the_turn_that_they_give_at_once(api, tracing):
    api.patch("/organisation", {"tracing_enabled": tracing})
    orders = list(itertools.permutations(range(4)))[::4]
    send_spans(api, order_trace(99, tool_error="down", **SESSION))
    for number, order in enumerate(orders, 1):
        spans = order_trace(number, tool_error="down", **SESSION)
        for index in (*order, order[0]):
            assert send_spans(api, [spans[index]]) == {}
    turns = [turn | {"id": None} for turn in only_thread(api)["responses"]]
    assert turns == [turns[0]] * (len(orders) + 1)
    assert (turns[0]["usage"]["input_tokens"], turns[0]["outcome"], turns[0]["subject_id"]) == (
        300,
        "tool_error",
        "u-1",
    )


def test_with_tracing_off_no_text_of_a_span_is_kept(api, database):
    api.patch("/organisation", {"tracing_enabled": False})
    for item in order_trace(tool_error="the depot burned", note="a private note"):
        send_spans(api, [item])
    send_spans(api, order_trace(OWN_TRACE_PREFIX + "1" * 24))
    assert Response.objects.values_list("tools_failed", "output_tokens").get() == (["find_order"], 30)
    assert (Trace.objects.count(), SpanSet.objects.count()) == (0, 1)
    dump = database_dump(database)
    assert not [
        word for word in ("order 7", "ships", "parcel-7", "burned", "private note", "shop's") if word in dump
    ]


def test_a_late_span_keeps_the_turns_id_and_rating(api):
    spans = order_trace()
    send_spans(api, spans[:2])
    (early,) = only_thread(api)["responses"]
    api.post(f"/responses/{early['id']}/feedback", {"rating": "down"})
    send_spans(api, spans[2:])
    (turn,) = only_thread(api)["responses"]
    assert (turn["id"], turn["outcome"], turn["output_text"]) == (
        early["id"],
        "thumbs_down",
        "It ships today.",
    )


def test_an_agent_that_was_only_a_first_guess_goes_and_one_that_somebody_made_stays(api, build):
    def names_after(trace):
        for item in order_trace(trace):
            send_spans(api, [item])
        return sorted(agent["name"] for agent in api.list("/agents"))

    assert names_after(1) == ["support"]
    build.agent(name="shop")
    assert names_after(2) == ["shop", "support"]


def test_turns_of_a_conversation_stand_in_the_order_in_which_they_began(api):
    for number in (3, 1, 4, 2):
        send_spans(api, order_trace(number, at=number * 10, question=f"Question {number}", **SESSION))
    assert [turn["input"][-1] for turn in only_thread(api)["responses"]] == list("1234")
    assert sorted(Response.objects.values_list("position", flat=True)) == [0, 1, 2, 3]
    assert Thread.objects.get().preview == "Question 1"


def test_a_conversation_is_one_persons_and_an_import_is_not_continued(api):
    load(api, line("s-2"))
    send_spans(api, order_trace(1, **SESSION) + order_trace(2, **SESSION | {"user.id": "u-2"}))
    send_spans(api, order_trace(3, **{"session.id": "s-2"}))
    assert sorted(thread["external_id"] for thread in api.list("/threads")) == [
        "s-1",
        "s-1 (u-2)",
        "s-2",
        "s-2 (traced)",
    ]
    assert "over OTLP" in load(api, line("s-1"))["errors"][0]["message"]


def test_exporters_that_send_parts_of_one_trace_at_once_lose_nothing(api):
    spans = order_trace(**SESSION)
    at_once(8, lambda n: send_spans(Api(api.tenant_id, secret=api.secret), [spans[n % 4]]))
    assert [turn["usage"]["input_tokens"] for turn in only_thread(api)["responses"]] == [300]


def test_protobuf_and_gzip_are_answered_in_kind_and_equal_json(api):
    body, zipped = gzip.compress(protobuf(export(order_trace()))), {"Content-Encoding": "gzip"}
    reply = api.send("POST", PATH, body, zipped, otlp.PROTOBUF)
    assert (reply.status_code, reply["Content-Type"], reply.content) == (200, otlp.PROTOBUF, b"")
    send_spans(api, order_trace())
    assert len(SpanSet.objects.get().operations) == 4
    assert api.send("POST", PATH, b"", {"Content-Type": otlp.PROTOBUF}).status_code == 200


def test_a_bad_span_is_reported_with_its_place_and_costs_no_other(api):
    odd = {"nul\0": "a\0", "ratio": float("nan"), "cut": "\ud83d", "gen_ai.usage.input_tokens": 10**30}
    spans = [*order_trace(), span(5, trace=0), span(6) | {"spanId": "xyz"}, 7, span(8, odd)]
    partial = send_spans(api, spans)["partialSuccess"]
    assert partial["rejectedSpans"] == "3"
    assert "span 5: the trace id" in partial["errorMessage"]
    stored = api.get(f"/responses/{Response.objects.get().id}/trace")["spans"]
    assert stored[-1]["attributes"].items() >= {"nul\ufffd": "a\ufffd", "ratio": "NaN", "cut": "?"}.items()


def test_refusals_are_a_status_message_that_exporters_understand(api, monkeypatch):
    monkeypatch.setattr(otlp, "MAX_BODY_BYTES", 10_000)
    bomb = api.send("POST", PATH, gzip.compress(b" " * 10**6), {"Content-Encoding": "gzip"})
    assert (bomb.status_code, list(json.loads(bomb.content))) == (413, ["message"])
    assert api.send("POST", PATH, b"\xff\xff", None, otlp.PROTOBUF).status_code == 400
    assert api.send("POST", PATH, b"{}", None, "text/plain").status_code == 415
    assert "resourceSpans" in api.post(PATH, [], expect=400)["message"]
    unknown = Api(api.tenant_id, secret="wrong").send("POST", PATH, b"", {"Content-Type": otlp.PROTOBUF})
    assert (unknown.status_code, unknown["Content-Type"], unknown.content[0]) == (401, otlp.PROTOBUF, 0x12)
    send_spans(api.with_key(["traces"]), [], expect=403)


def test_a_database_outage_is_a_503_so_that_the_batch_is_sent_again(api, monkeypatch):
    def down(*_):
        raise OperationalError

    monkeypatch.setattr(traces, "copy_in", down)
    send_spans(api, order_trace(), expect=503)
    assert not Response.objects.exists()


def test_a_trace_past_its_limit_is_refused_and_keeps_what_it_had(api, monkeypatch):
    monkeypatch.setattr(traces, "MAX_SPANS", 4)
    send_spans(api, order_trace())
    assert send_spans(api, [span(20), *order_trace(2)])["partialSuccess"]["rejectedSpans"] == "1"
    assert [len(row.operations) for row in SpanSet.objects.all()] == [4, 4]


def test_spans_wait_for_the_root_that_names_an_agent_within_the_policy(api):
    sender, spans = api.with_key(["ingest"], policy={"agents": ["support"]}), order_trace()
    assert send_spans(sender, spans[:3])["partialSuccess"]["rejectedSpans"] == "0"
    assert send_spans(sender, spans[3:]) == {}
    assert only_thread(api)["responses"][0]["output_text"] == "It ships today."
    other = order_trace(2, **{"gen_ai.agent.name": "billing"})
    assert send_spans(sender, other)["partialSuccess"]["rejectedSpans"] == "4"
    assert [agent["name"] for agent in api.list("/agents")] == ["support"]


def test_spans_under_a_steps_traceparent_join_it_even_when_they_come_first(api, build, server, suites):
    agent = build.agent(endpoint={"protocol": "openai", "url": f"{server.url}/chat/completions"})
    run = suites.run(suites.make(agent, scenario("Hello")))
    step = Response.objects.get(run_id=run["id"])
    sent = step.trace_id
    step.change(trace_id=None)
    send_spans(api, order_trace(sent)[:2])
    step.change(trace_id=sent)
    tick()
    assert SpanSet.objects.get().response_id == step.id
    send_spans(api, order_trace(sent)[2:])
    assert len(api.get(f"/responses/{step.id}/trace")["spans"]) == 4
    assert [(turn["origin"], turn["input"]) for turn in api.list("/responses")] == [("run", "Hello")]
