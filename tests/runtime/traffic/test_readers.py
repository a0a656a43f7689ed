import json
import random
from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.traffic import lines, otlp
from runtime.traffic.assembly import turn_assemble
from runtime.traffic.conversations import conversation_read
from runtime.traffic.dialects import operation_read
from runtime.traffic.operations import Operation
from tenants.errors import Invalid
from tests.support.recordings import needs_data
from tests.support.spans import (
    chat,
    export,
    order_trace,
    protobuf,
    recorded_exports,
    span,
    text,
)

UNKNOWN = "unknown"


def read(request):
    return otlp.export_read(json.dumps(request).encode(), otlp.JSON)


def assemble(spans):
    return turn_assemble(map(operation_read, read(export(spans)).spans))


def tools(turn):
    return [call["function"]["name"] for message in turn.messages for call in message.get("tool_calls", ())]


def tokens(turn):
    usages = [usage for _, usage in turn.usage]
    return (
        UNKNOWN
        if None in usages
        else (sum(u.input_tokens for u in usages), sum(u.output_tokens for u in usages))
    )


def recorded_traces(name):
    traces = defaultdict(list)
    for document in recorded_exports(name):
        for item in read(document).spans:
            traces[item.trace_id].append(operation_read(item))
    return list(traces.values())


@needs_data
@pytest.mark.parametrize(
    ("name", "agent", "question", "called", "answer", "totals"),
    [
        ("flat-spans/pydantic-ai.json", "agent", "What's the weather", ["get_weather"], "62°F", (1251, 78)),
        ("flat-spans/google-adk.json", "math_agent", "What is 15 mul", ["calculator"], "is 555", (379, 84)),
        (
            "flat-spans/openinference-openai-agents.json",
            "coordinator",
            "What is 42 multiplied",
            ["ask_math_specialist"],
            "238",
            (1228, 194),
        ),
        (
            "flat-spans/openllmetry-openai-agents.json",
            "coordinator",
            "Look up the stock price",
            ["ask_research_specialist", "ask_math_specialist"],
            "$240.98",
            None,
        ),
        (
            "otlp/openinference-langchain-rag.json",
            "unknown_service",
            "what was meta's",
            [],
            "$40.1",
            (629, 19),
        ),
        (
            "otlp/openinference-langchain-tools.json",
            "unknown_service",
            "What are the latest AI trends",
            ["tavily_search", "tavily_extract"],
            "In 2024, several key trends",
            UNKNOWN,
        ),
        (
            "otlp/vercel-ai-sdk.jsonl",
            "telemetry-sample",
            "What is 15% of",
            ["calculator"],
            "**36**",
            (1426, 101),
        ),
    ],
)
def test_a_recorded_trace_gives_its_turn_in_any_order(name, agent, question, called, answer, totals):
    operations = recorded_traces(name)[0]
    turn = turn_assemble(operations)
    assert (turn.agent, tools(turn), turn.error) == (agent, called, None)
    assert turn.messages[0]["content"].startswith(question)
    assert answer in turn.messages[-1]["content"]
    assert [message["role"] for message in turn.messages[1:]] == ["assistant", "tool"] * len(called) + [
        "assistant"
    ]
    assert all(message["content"] for message in turn.messages if message["role"] == "tool")
    everything = [(item.input_tokens, item.output_tokens) for item in operations if item.counted]
    assert tokens(turn) == (totals or tuple(map(sum, zip(*everything, strict=True))))
    for seed in range(5):
        assert turn_assemble(random.Random(seed).sample(operations, len(operations))) == turn
    blank = turn_assemble([Operation(**item.without_text().document()) for item in operations])
    assert (tools(blank), tokens(blank), blank.agent) == (called, tokens(turn), agent)


@needs_data
def test_embedding_calls_on_their_own_are_not_turns():
    turns = list(map(turn_assemble, recorded_traces("otlp/vercel-ai-sdk.jsonl")))
    assert (len(turns), turns.count(None)) == (18, 6)
    assert sum(len(tools(turn)) for turn in turns if turn) == 12


def test_json_and_protobuf_give_the_same_spans():
    request = export([*order_trace(), span(20, {"ratio": float("nan"), "flag": True}, error="boom")])
    assert otlp.export_read(protobuf(request), otlp.PROTOBUF) == read(request)
    assert read(request).spans[-1].attributes == {"ratio": "NaN", "flag": True}


def test_tokens_of_parents_are_not_added_to_their_childrens():
    wrapped = span(
        4, chat([], text("assistant", "It ships today."), (200, 20)), parent=3, name="sdk", at=2.1, lasts=0.5
    )
    turn = assemble([*order_trace(), wrapped])
    assert tokens(turn) == (300, 30)
    assert [message["role"] for message in turn.messages] == ["user", "assistant", "tool", "assistant"]


def test_equal_replies_of_parallel_calls_all_count():
    vote = chat([text("user", "Yes or no?")], text("assistant", "yes"), (10, 1))
    assert tokens(assemble([span(1, vote, lasts=3), span(2, vote, at=1)])) == (20, 2)


def test_a_failed_tool_span_is_a_failed_result_and_a_failed_root_a_failed_turn():
    turn = assemble(order_trace(tool_error="no such order"))
    assert turn.messages[2] == {
        "role": "tool",
        "tool_call_id": "c1",
        "content": "no such order",
        "is_error": True,
    }
    assert turn.error is None
    assert (
        assemble([span(1, {"gen_ai.operation.name": "invoke_agent"}, error="timed out")]).error == "timed out"
    )


def test_openllmetry_numbered_prompts():
    shared = {
        "traceloop.association.properties.thread_id": "t1",
        "traceloop.association.properties.user_id": "u1",
    }
    asking = {"llm.request.type": "chat", "gen_ai.prompt.0.role": "user", "gen_ai.prompt.0.content": "Rain?"}
    call = {
        f"gen_ai.completion.0.tool_calls.0.{k}": v
        for k, v in {"id": "a", "name": "sky", "arguments": "{}"}.items()
    }
    tool = {
        "traceloop.span.kind": "tool",
        "traceloop.entity.name": "sky",
        "traceloop.entity.output": {"output": "dry"},
    }
    turn = assemble(
        [
            span(
                1,
                shared
                | asking
                | call
                | {"gen_ai.usage.prompt_tokens": 5, "gen_ai.usage.completion_tokens": 2},
            ),
            span(2, tool, at=1),
            span(3, asking | {"gen_ai.completion.0.content": "No."}, at=2),
        ]
    )
    assert [message["content"] for message in turn.messages] == ["Rain?", None, "dry", "No."]
    assert (turn.thread, turn.subject, tools(turn), tokens(turn)) == ("t1", "u1", ["sky"], UNKNOWN)
    assert turn.usage[0][1].input_tokens == 5


def test_messages_cut_off_by_the_exporter_are_read_as_far_as_they_go():
    cut = json.dumps([text("user", "A long question that was cut")])[:-12]
    turn = assemble([span(1, {"gen_ai.operation.name": "chat", "gen_ai.input.messages": cut})])
    assert turn.messages[0]["content"].startswith("A long question")


KEYS = [
    "gen_ai.operation.name",
    "gen_ai.input.messages",
    "gen_ai.output.messages",
    "gen_ai.system_instructions",
    "gen_ai.tool.name",
    "gen_ai.tool.call.result",
    "gen_ai.usage.output_tokens",
    "gen_ai.prompt.0.content",
    "user.id",
    "openinference.span.kind",
    "llm.output_messages.0.message.tool_calls.0.tool_call.id",
    "input.value",
    "metadata",
    "ai.operationId",
    "ai.prompt",
    "ai.response.toolCalls",
    "traceloop.span.kind",
    "gcp.vertex.agent.llm_response",
]
WORDS = st.sampled_from(
    [
        "chat",
        "execute_tool",
        "invoke_agent",
        "LLM",
        "TOOL",
        "CHAIN",
        "ai.toolCall",
        "ai.x.doStream",
        "tool",
        "role",
        "parts",
        "content",
        "type",
        "user",
        "assistant",
        "text",
        "tool_call",
        "tool_call_response",
        "tool_calls",
        "tool_call_id",
        "function",
        "value",
        "id",
        "name",
    ]
)
ANYTHING = st.recursive(
    WORDS | st.integers() | st.booleans() | st.floats(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=8,
)


@given(st.lists(st.tuples(st.dictionaries(st.sampled_from(KEYS), ANYTHING), st.integers(0, 4)), max_size=4))
def test_any_spans_with_any_parents_give_one_result_in_either_order(drawn):
    spans = [span(number, values, parent=parent) for number, (values, parent) in enumerate(drawn, 1)]
    assert assemble(spans) == assemble(spans[::-1])


@given(st.lists(st.dictionaries(WORDS, ANYTHING), max_size=4))
def test_any_messages_give_turns_or_a_named_refusal(messages):
    try:
        conversation = conversation_read(json.dumps({"id": 1, "agent": "a", "messages": messages}).encode())
    except Invalid as refusal:
        assert refusal.errors[0][0].startswith("messages")
    else:
        assert all(turn[0]["role"] == "user" for turn in conversation.turns)


def test_results_inside_a_user_message_do_not_start_a_turn():
    messages = [
        {
            "role": "user",
            "content": [{"type": "text", "text": "See"}, {"type": "image_url", "image_url": {}}],
        },
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "a", "name": "look", "input": {"x": 1}}],
        },
        {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": "a", "content": "no", "is_error": True}],
        },
    ]
    (turn,) = conversation_read(json.dumps({"id": "c", "agent": "a", "messages": messages}).encode()).turns
    assert turn[0]["content"] == "See\n[image_url]"
    assert turn[1]["tool_calls"][0]["function"] == {"name": "look", "arguments": '{"x":1}'}
    assert turn[2] == {"role": "tool", "tool_call_id": "a", "content": "no", "is_error": True}


@given(st.lists(st.text("ab\n", max_size=9).map(str.encode)))
def test_lines_are_the_same_however_the_bytes_arrive_and_a_long_one_does_not_spill(chunks):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "MAX_LINE_BYTES", 4)
        assert list(lines.lines_read(chunks)) == [line[:5] for line in b"".join(chunks).splitlines()]
