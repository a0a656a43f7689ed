from decimal import Decimal
from email.utils import formatdate
from time import time

import pytest

from runtime.llm import pricing, retries
from runtime.llm.client import complete
from runtime.llm.providers import PROVIDERS, openai
from runtime.llm.types import Connection, ModelError, Request, Usage
from tenants import background
from tenants.waits import retry_after
from tests.support.asgi_server import closed_port_url
from tests.support.model_server import raw

HELLO = [{"role": "user", "content": "Hello"}]
SCHEMA = {
    "type": "object",
    "properties": {"score": {"type": "number"}},
    "required": ["score"],
    "additionalProperties": False,
}
PRICES = {"input_price": Decimal(1), "cached_input_price": Decimal("0.1"), "output_price": Decimal(2)}


def connection(url, provider="openai", **fields):
    return Connection("m1", "main", provider, url, "m", **fields)


@pytest.fixture
def ask(server):
    def ask(*answers, provider="openai", request=None, url=None, **fields):
        """The last answer is given for ever."""
        queue = list(answers or ["Hi"])
        server.script("m", lambda _: queue.pop(0) if len(queue) > 1 else queue[0])
        model = connection(url or server.url, provider, **fields)
        return background.run(complete(model, request or Request(HELLO), flow="test"))

    return ask


def chat(message, finish="stop", **more):
    return raw(200, {"choices": [{"message": message, "finish_reason": finish}], **more})


@pytest.mark.parametrize(
    ("provider", "fields"),
    [("openai", {"messages"}), ("openai_responses", {"input"}), ("anthropic", {"messages", "max_tokens"})],
)
def test_nothing_is_sent_that_was_not_asked_for(ask, server, provider, fields):
    assert ask(provider=provider).text == "Hi"
    assert set(server.requests[0].body) == {"model", *fields}


def test_parameters_go_as_given_but_never_stream(ask, server):
    parameters = {"temperature": 0, "stream": True, "model": "other", "response_format": None}
    ask(request=Request(HELLO, schema=SCHEMA), parameters=parameters)
    assert server.requests[0].body == {"model": "m", "messages": HELLO, "temperature": 0}


def test_a_schema_joins_the_users_output_settings(ask, server):
    ask(
        provider="anthropic",
        request=Request(HELLO, schema=SCHEMA),
        parameters={"output_config": {"effort": "low"}},
    )
    expected = {"effort": "low", "format": {"type": "json_schema", "schema": SCHEMA}}
    assert server.requests[0].body["output_config"] == expected


@pytest.mark.parametrize(
    ("provider", "typed", "sent"),
    [
        ("openai", "/v1/", "/v1/chat/completions"),
        ("openai", "/v1/chat/completions", "/v1/chat/completions"),
        ("openai", "/v1?api-version=1", "/v1/chat/completions?api-version=1"),
        ("anthropic", "", "/v1/messages"),
    ],
)
def test_base_urls_as_people_type_them(ask, server, provider, typed, sent):
    ask(provider=provider, url=server.origin + typed)
    assert server.requests[0].raw_path == sent


def test_azure_takes_its_key_in_its_own_header():
    assert openai.headers(connection("https://a.openai.azure.com/openai/v1", api_key="k")) == {"api-key": "k"}


@pytest.mark.parametrize(
    "first",
    [
        *(raw(status) for status in (408, 409, 429, 500, 529)),
        raw(429, headers={"Retry-After": "0.01"}),
        raw(200, {"error": {"code": 502, "message": "Provider down"}}),
        raw(400, headers={"x-should-retry": "true"}),
    ],
)
def test_a_passing_failure_is_retried(ask, server, first):
    assert (ask(first, "Hi").text, len(server.requests)) == ("Hi", 2)


@pytest.mark.parametrize(
    ("answer", "words", "attempts", "fatal"),
    [
        (raw(429, {"error": {"type": "insufficient_quota", "code": "x"}}), "no quota", 1, True),
        (raw(429, {"error": {"code": "project_spend_limit_exceeded"}}), "no quota", 1, True),
        (
            raw(429, {"error": {"details": {"error_code": "enforced_spend_limit_reached"}}}),
            "no quota",
            1,
            True,
        ),
        (raw(402), "no quota", 1, True),
        (raw(429, headers={"Retry-After": "86400"}), "86400 seconds", 1, True),
        (raw(401, {"error": {"message": "Bad key canary-123"}}), "401: Bad key [redacted]", 1, True),
        (raw(400, [{"error": {"message": "Too long"}}]), "400: Too long", 1, False),
        (raw(500, b"<html>Oops</html>"), "Oops", retries.ATTEMPTS, False),
        (raw(429), "429", retries.THROTTLED_ATTEMPTS, False),
    ],
)
def test_a_lasting_failure_is_named(ask, server, answer, words, attempts, fatal):
    with pytest.raises(ModelError) as caught:
        ask(answer, api_key="canary-123")
    assert words in caught.value.reason
    assert (len(server.requests), caught.value.fatal) == (attempts, fatal)


def test_a_model_that_is_down(ask):
    with pytest.raises(ModelError, match=r"main gave no answer.*Could not connect.*tried 5 times"):
        ask(url=closed_port_url())


def test_the_wait_that_a_server_asks_for():
    assert retry_after({"retry-after-ms": "250", "retry-after": "9"}) == 0.25
    assert 50 < retry_after({"retry-after": formatdate(time() + 60, usegmt=True)}) <= 60
    assert [retry_after({"retry-after": text}) for text in ("soon", "nan")] == [None, None]
    assert 3 <= retries.back_off(1, 3) <= 3.3


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize(
    "nonsense",
    [b"", b"<html>", [], {}, 7, {"choices": [], "output": 1, "content": "x"}, {"choices": [{"message": {}}]}],
)
def test_nonsense_is_an_error(ask, provider, nonsense):
    with pytest.raises(ModelError, match="unreadable"):
        ask(raw(200, nonsense), provider=provider)


@pytest.mark.parametrize(
    ("provider", "answer", "stop"),
    [
        ("openai", chat({"content": None}, "length"), "length"),
        ("openai", chat({"content": None, "refusal": "No."}), "refusal"),
        ("openai", raw(400, {"error": {"code": "content_filter"}}), "content_filter"),
        ("openai_responses", raw(200, {"status": "incomplete", "output": []}), "length"),
        ("anthropic", raw(200, {"content": [], "stop_reason": "max_tokens"}), "length"),
        ("anthropic", raw(200, {"content": [], "stop_reason": "refusal"}), "refusal"),
    ],
)
def test_stop_reasons(ask, provider, answer, stop):
    reply = ask(answer, provider=provider)
    assert (reply.stop, reply.usage) == (stop, None)


def test_reasoning_is_not_part_of_the_answer(ask):
    assert ask(chat({"content": "<think>Hm</think>\n\nYes", "reasoning": "Hm"})).text == "Yes"


def follow_up(ask, server, provider, first):
    said = ask(first, provider=provider).message
    results = [
        {"role": "tool", "tool_call_id": call["id"], "content": "Oops", "is_error": True}
        for call in said["tool_calls"]
    ]
    ask(provider=provider, request=Request([*HELLO, said, *results]))
    return server.requests[-1].body


def test_a_thought_signature_goes_back(ask, server):
    call = {
        "id": "c",
        "type": "function",
        "function": {"name": "f", "arguments": "{}"},
        "extra_content": {"s": 1},
    }
    said = {"role": "assistant", "content": None, "tool_calls": [call], "reasoning_content": "Hm"}
    sent = follow_up(ask, server, "openai", chat(said))["messages"]
    assert sent[1:] == [said, {"role": "tool", "tool_call_id": "c", "content": "Oops"}]


def test_thinking_goes_back_untouched_with_all_results_in_one_message(ask, server):
    uses = [{"type": "tool_use", "id": id, "name": "f", "input": {}} for id in "ab"]
    blocks = [{"type": "thinking", "thinking": "", "signature": "s"}, *uses]
    sent = follow_up(ask, server, "anthropic", raw(200, {"content": blocks, "stop_reason": "tool_use"}))
    results = [{"type": "tool_result", "tool_use_id": id, "content": "Oops", "is_error": True} for id in "ab"]
    assert sent["messages"][1:] == [
        {"role": "assistant", "content": blocks},
        {"role": "user", "content": results},
    ]


def test_reasoning_items_go_back(ask, server):
    call = {"type": "function_call", "id": "fc", "call_id": "c", "name": "f", "arguments": "{}"}
    output = [{"type": "reasoning", "id": "rs", "summary": []}, call]
    sent = follow_up(ask, server, "openai_responses", raw(200, {"output": output}))["input"]
    assert sent[1:] == [*output, {"type": "function_call_output", "call_id": "c", "output": "Oops"}]


@pytest.mark.parametrize(
    ("provider", "usage"),
    [
        (
            "openai",
            {"prompt_tokens": 1000, "completion_tokens": 0, "prompt_tokens_details": {"cached_tokens": 800}},
        ),
        (
            "openai_responses",
            {"input_tokens": 1000, "output_tokens": 0, "input_tokens_details": {"cached_tokens": 800}},
        ),
        ("anthropic", {"input_tokens": 200, "output_tokens": 0, "cache_read_input_tokens": 800}),
    ],
)
def test_cached_tokens_are_counted_once(provider, usage):
    counted = PROVIDERS[provider].usage({"usage": usage})
    assert pricing.cost(connection(None, provider, **PRICES), counted) == Decimal("0.00028")


def test_unknown_cost_is_not_zero():
    free = connection(None, input_price=Decimal(0), output_price=Decimal(0))
    assert pricing.cost(connection(None), Usage(1, 1)) is None
    assert pricing.cost(connection(None, **PRICES), None) is None
    assert pricing.cost(free, None) == 0


def test_an_estimate_covers_the_whole_output_limit():
    model = connection(None, parameters={"max_tokens": 100}, **PRICES)
    assert pricing.cost(model, Usage(10, 100)) < pricing.estimate(model, Request(HELLO)) < Decimal("0.0003")
