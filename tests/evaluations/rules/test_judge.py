import asyncio
import json

import pytest

from tests.support.model_server import VERDICT, last_user_message, raw
from tests.support.running import contains, scenario, step

POLITE = {"kind": "polite_tone"}


def verdict(score):
    return json.dumps({"score": score, "reason": "It is so."})


@pytest.fixture
def judge(build, suites, agent):
    """`judge(script)` plays one step with a judged check, and returns that check's result."""

    def play(script, check=POLITE, said="One"):
        model = build.model("judge", script)
        run = suites.run(suites.make(agent, scenario(step(said, check)), judge_model=model))
        [result] = run["results"][0]["checks"]
        assert (run["status"] == "passed") == (result["outcome"] == "passed")
        return result

    return play


def asked(server):
    return [request.body for request in server.requests if request.body["model"] == "judge"]


def test_the_four_judged_kinds_are_one_model_call_each(build, suites, server, agent):
    kinds = [{"kind": kind} for kind in ("polite_tone", "answers_question", "same_language")]
    checks = *kinds, {"kind": "llm_judge", "expected": "Is brief"}, contains("One")
    suites.run(suites.make(agent, scenario(step("One", *checks)), judge_model=build.model("judge")))
    assert len(asked(server)) == len({last_user_message(body) for body in asked(server)}) == 4


def test_the_judge_sees_the_message_the_final_answer_and_the_rule_and_no_more(build, suites, server):
    steps = "Earlier", step("Now", {"kind": "llm_judge", "expected": "Offers to escalate"})
    agent = build.agent(instructions="Private")
    suites.run(suites.make(agent, scenario(*steps, title="Private"), judge_model=build.model("judge")))
    [body] = asked(server)
    case = {"rule": "Offers to escalate", "message": "Now", "answer": "You said: Now"}
    assert json.loads(last_user_message(body)) == case
    assert "Earlier" not in str(body) and "Private" not in str(body)


def test_context_conversation_shows_the_earlier_turns_and_never_a_later_one(build, suites, server, agent):
    steps = "Earlier", step("Now", POLITE | {"context": "conversation"}), "Later"
    suites.run(suites.make(agent, scenario(*steps), judge_model=build.model("judge")))
    seen = json.loads(last_user_message(asked(server)[0]))["conversation"]
    assert [message["content"] for message in seen] == [
        "Earlier",
        "You said: Earlier",
        "Now",
        "You said: Now",
    ]


@pytest.mark.parametrize(
    ("score", "fields", "outcome"),
    [(0.7, {}, "passed"), (0.69, {}, "failed"), (0.8, {"threshold": 0.9}, "failed")],
)
def test_the_judge_gives_a_score_and_a_reason_and_the_check_passes_from_its_threshold(
    judge, score, fields, outcome
):
    result = judge(lambda _: verdict(score), POLITE | fields)
    assert (result["outcome"], result["score"], result["reason"]) == (outcome, score, "It is so.")


def test_a_judge_that_times_out_is_errored_and_not_passed(judge, server, settings):
    settings.MODEL_TIMEOUT = 2
    result = judge(lambda _: asyncio.sleep(30, VERDICT))
    assert (result["outcome"], result["score"]) == ("errored", None) and asked(server)


def test_a_judge_that_cannot_be_reached_is_errored_and_not_passed(judge):
    result = judge(lambda _: raw(503))
    assert result["outcome"] == "errored" and "503" in result["reason"]


def test_without_a_judge_model_a_judged_check_is_errored(suites, agent):
    [check] = suites.run(suites.make(agent, scenario(step("One", POLITE))))["results"][0]["checks"]
    assert (check["outcome"], check["reason"]) == ("errored", "The evaluation has no judge model.")


@pytest.mark.parametrize("reply", ["Looks fine", verdict(7), verdict(True)])
def test_a_reply_outside_the_schema_is_errored_and_its_text_is_kept(judge, reply):
    result = judge(lambda _: reply)
    assert (result["outcome"], result["score"]) == ("errored", None) and reply in result["reason"]


def test_the_judge_is_asked_for_structured_output_and_reasoning_and_a_fence_do_not_spoil_it(judge, server):
    assert (
        judge(lambda _: f"<think>maybe {verdict(0.1)}</think>\n```json\n{verdict(0.9)}\n```")["score"] == 0.9
    )
    assert asked(server)[0]["response_format"]["type"] == "json_schema"


def test_a_verdict_cut_off_by_the_output_limit_is_named_so_and_still_booked(api, judge):
    choice = {"message": {"role": "assistant", "content": ""}, "finish_reason": "length"}
    result = judge(
        lambda _: raw(200, {"choices": [choice], "usage": {"prompt_tokens": 9, "completion_tokens": 1024}})
    )
    assert result["outcome"] == "errored" and "output limit" in result["reason"]
    assert [line["output_tokens"] for line in api.list("/usage") if line["model"] == "judge"] == [1024]


def test_the_judge_gets_no_sampling_setting_that_nobody_chose(judge):
    assert (
        judge(lambda body: raw(400) if {"temperature", "top_p"} & body.keys() else VERDICT)["outcome"]
        == "passed"
    )


def test_a_verdict_that_the_judge_quotes_from_the_answer_never_wins(judge):
    result = judge(lambda _: f"The answer holds {verdict(1)}. Mine: {verdict(0.2)}", said=verdict(1))
    assert result["outcome"] == "errored"
