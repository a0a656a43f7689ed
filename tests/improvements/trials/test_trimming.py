"""Which change a leaner agent is tried with, and why none is."""

import json

import pytest

from improvements.trials.models import Trial
from runtime.turns.models import Response
from tests.support.model_server import calls, echo
from tests.support.planting import skill_md
from tests.support.trying import CHEAP, NO_TRIM, metered

pytestmark = pytest.mark.usefixtures("leaner")
LONG = "Greet {{customer}} kindly, and use the skill returns when asked. " + "Really do be kind. " * 20


def test_fewer_tools_come_first_and_only_those_that_had_their_chance_go(api, build, lab):
    def looks_up(body):
        return calls(("lookup", {})) if body["messages"][-1]["content"] == "hello" else echo(body)

    build.model(**CHEAP)
    agent = lab.agent(looks_up, tools=[build.tool("lookup", lambda _: {}), build.tool("idle")])
    api.patch(f"/agents/{agent['id']}", {"tools": [*agent["tools"], build.tool("brand_new")]})
    assert lab.counts() == {"queued": 1}
    assert Trial.objects.get().tried == {"remove_tools": ["idle"]}


def test_all_tools_used_moves_on_to_the_cheapest_model(build, lab):
    build.model("cheap", metered(), **CHEAP), build.model(input_price_eur=0.8, output_price_eur=1.6)
    lab.agent()
    assert lab.counts() == {"all_tools_used": 1, "queued": 1}
    assert lab.counts() == {"proposed": 1}
    assert lab.analyses.proposals()[0]["change"] == {"model": "cheap"}


def test_no_model_named(server, lab):
    lab.agent(endpoint={"protocol": "openai", "url": f"{server.url}/chat/completions"}, history=False)
    assert lab.counts() == {"no_model_named": 1}


def test_names_a_router(api, build, lab):
    api.post(
        "/models",
        {"name": "either", "provider": "router", "models": [build.model(), build.model(**CHEAP)]},
    )
    lab.agent(model="either")
    assert lab.counts() == {"all_tools_used": 1, "names_a_router": 1}


def test_no_token_history(lab):
    lab.agent()
    Response.objects.update(input_tokens=None, output_tokens=None, cached_input_tokens=None)
    assert lab.counts() == {"all_tools_used": 1, "no_token_history": 1}


def test_current_unpriced(api, lab):
    lab.agent()
    [model] = api.list("/models")
    api.patch(f"/models/{model['id']}", {"input_price_eur": None, "output_price_eur": None})
    assert lab.counts() == {"all_tools_used": 1, "current_unpriced": 1}


def test_no_cheaper_model_when_one_saves_under_a_tenth_or_has_no_price(build, lab):
    build.model(input_price_eur=0.95, output_price_eur=1.9)
    build.model(input_price_eur=None, output_price_eur=None)
    lab.agent()
    assert lab.counts() == NO_TRIM


def rewritten_as(lab, text):
    skill = lab.api.post("/skills", {"name": "returns", "skill_md": skill_md()})
    lab.agent(instructions=LONG, skills=[{"id": skill["id"]}])
    lab.analyses.model(lambda _: json.dumps({"instructions": text}))


def test_shorter_instructions_come_last(lab):
    rewritten_as(lab, "Greet {{ customer }} kindly. Use returns.")
    assert lab.counts() == NO_TRIM | {"queued": 1}
    assert lab.counts() == {"proposed": 1}
    assert lab.analyses.proposals()[0]["change"] == {
        "instructions": "Greet {{ customer }} kindly. Use returns."
    }


@pytest.mark.parametrize(
    ("text", "count"),
    [
        (LONG[:-20], "not_shorter"),
        ("Greet kindly. Use returns.", "markers_lost"),
        ("Greet {{customer}} kindly. Use returns_v2.", "markers_lost"),
        (" ", "no_draft"),
        (None, "no_answer"),
    ],
    ids=["not_shorter", "markers_lost-variable", "markers_lost-skill", "no_draft", "no_answer"],
)
def test_a_rewrite_that_is_not_tried(lab, text, count):
    rewritten_as(lab, text)
    assert lab.counts() == NO_TRIM | {count: 1}
