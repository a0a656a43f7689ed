import asyncio

import pytest

from tests.support.model_server import raw


def completion(**usage):
    return raw(200, {"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}], **usage})


def router(api, *models):
    return api.post("/models", {"name": "router", "provider": "router", "models": models})


@pytest.mark.parametrize("provider", ["openai", "openai_responses", "anthropic"])
def test_an_agent_answers_on_every_provider(build, server, provider):
    turn = build.say(build.agent(model=build.model(provider=provider, upstream_model="theirs")), "Hi")
    assert (turn["output_text"], turn["cost_eur"]) == ("You said: Hi", 0.00015)
    assert server.requests[0].body["model"] == "theirs"


def test_a_router_tries_its_models_in_order_and_books_the_one_that_answered(api, build, server):
    router(api, build.model("down", lambda _: raw(401)), build.model("up", output_price_eur=9), build.model())
    turn = build.say(build.agent(model="router"), "Hi")
    assert [request.body["model"] for request in server.requests] == ["down", "up"]
    assert (turn["model"], turn["cost_eur"]) == ("up", 0.0005)
    assert [line["cost_eur"] for line in api.list("/usage")] == [0.0005]


def test_a_router_whose_models_all_fail_names_each(api, build):
    router(api, build.model("one", lambda _: raw(401)), build.model("two", lambda _: raw(400)))
    problem = api.post(
        "/responses", {"agent_id": build.agent(model="router")["id"], "input": "Hi"}, expect=502
    )
    assert "Model one" in problem["detail"]
    assert "Model two" in problem["detail"]


def test_a_router_names_chat_models_that_then_stay(api, build):
    router(api, build.model("one"))
    for models, field in (([], "models"), (["unknown"], "models.0"), (["one", "router"], "models.1")):
        assert api.invalid("POST", "/models", {"name": "r", "provider": "router", "models": models}) == [
            field
        ]
    api.delete(f"/models/{api.list('/models?name=one')[0]['id']}", expect=409)


def test_a_model_is_written_with_management_and_stays_while_an_agent_uses_it(api, build):
    build.agent()
    [model] = api.with_key(["agents"]).list("/models")
    api.with_key(["agents"]).patch(f"/models/{model['id']}", {"max_concurrency": 1}, expect=403)
    api.post("/models", {"name": model["name"], "provider": "openai"}, expect=409)
    api.delete(f"/models/{model['id']}", expect=409)


@pytest.mark.parametrize("change", [{"base_url": "https://other.example.com/v1"}, {"provider": "anthropic"}])
def test_a_stored_key_never_follows_a_model_to_another_host(api, change):
    path = f"/models/{api.post('/models', {'name': 'm', 'provider': 'openai', 'api_key': 'sk-1'})['id']}"
    assert api.patch(path, {"provider": "openai_responses"})["has_api_key"]
    assert api.invalid("PATCH", path, change) == ["api_key"]
    assert not api.patch(path, change | {"api_key": None})["has_api_key"]


def test_cached_tokens_are_part_of_the_input(build):
    usage = {"prompt_tokens": 1000, "completion_tokens": 0, "prompt_tokens_details": {"cached_tokens": 800}}
    model = build.model(script=lambda _: completion(usage=usage), cached_input_price_eur=0.1)
    assert build.say(build.agent(model=model), "Hi")["cost_eur"] == 0.00028


def test_a_reply_without_usage_has_an_unknown_cost(api, build):
    turn = build.say(build.agent(lambda _: completion()), "Hi")
    assert (turn["cost_eur"], turn["usage"]["input_tokens"]) == (None, None)
    assert [line["cost_eur"] for line in api.list("/usage")] == [None]


@pytest.mark.parametrize(
    ("refusal", "status", "attempts"),
    [
        (raw(429, {"error": {"type": "insufficient_quota"}}), 502, 1),
        (raw(429, headers={"Retry-After": "86400"}), 502, 1),
        (raw(429, headers={"Retry-After": "0.01"}), 201, 2),
    ],
)
def test_only_a_429_that_will_clear_is_retried(api, build, server, refusal, status, attempts):
    agent = build.agent(lambda _: refusal if len(server.requests) == 1 else "Hi")
    api.post("/responses", {"agent_id": agent["id"], "input": "Hi"}, expect=status)
    assert len(server.requests) == attempts


def test_a_call_that_failed_gives_its_reservation_back(api, build, server):
    def script(_):
        return raw(400) if len(server.requests) == 1 else "Hi"

    model = build.model(
        script=script, input_price_eur=0, output_price_eur=1600, parameters={"max_tokens": 50}
    )
    body, capped = (
        {"agent_id": build.agent(model=model)["id"], "input": "Hi"},
        api.with_key(monthly_cost_cap_eur=0.1),
    )
    assert [capped.send("POST", "/responses", body).status_code for _ in range(3)] == [502, 201, 429]


def test_a_call_that_timed_out_is_booked_as_unknown_and_counts_against_the_cap(api, build, settings):
    settings.MODEL_TIMEOUT = 2
    model = build.model(script=lambda _: asyncio.sleep(30), parameters={"max_tokens": 100_000})
    body = {"agent_id": build.agent(model=model)["id"], "input": "Hi"}
    capped = api.with_key(monthly_cost_cap_eur=0.3)
    assert [capped.send("POST", "/responses", body).status_code for _ in range(2)] == [502, 429]
    assert [line["cost_eur"] for line in api.list("/usage")] == [None]
