"""The utterances and their domains are CLINC150's (Larson et al., 2019). The scripted model looks them up."""

import json
from random import Random

import pytest

from tests.support.detecting import answering, apply, call, counts, plant, questions
from tests.support.recordings import DATA, needs_data

RULE = {"explanation": "People ask about other things.", "rule": "Say that you only help with banking."}
SIBLING = {"explanation": "Many ask about trips.", "name": "travel-desk", "purpose": "Travel questions"}
SIBLING |= {"instructions": "Answer questions about travel."}
OWN = ("banking", "credit_cards")


@pytest.fixture
def bank(build, analyses):
    analyses.only("off_purpose_agent")
    return build.agent(name="support", purpose="Accounts and cards", tools=[build.tool("balance")])


def clinc(api, analyses, own, others):
    """`others` gives, by domain, how many conversations are outside the purpose."""
    rows = [json.loads(line) for line in (DATA / "clinc150/utterances.jsonl").read_text().splitlines()]
    domains = {}
    for wanted, size in [(OWN, own), *(((domain,), size) for domain, size in others.items())]:
        chosen = Random(1).sample([row for row in rows if row["domain"] in wanted], size)
        plant(api, size, [row["text"] for row in chosen])
        domains |= {row["text"]: None if wanted == OWN else row["domain"] for row in chosen}

    def domain_of(masked):
        words = set(masked.split())
        return domains[
            max(domains, key=lambda text: len(words & set(text.split())) / len(words | set(text.split())))
        ]

    def labels(data):
        return {"labels": [{"number": i["number"], "label": domain_of(i["text"][0])} for i in data["items"]]}

    analyses.model(answering(labels=labels, rule=RULE, instructions=SIBLING))


@needs_data
def test_a_sample_finds_the_known_share_and_a_large_topic_gets_an_agent(api, server, analyses, bank):
    clinc(api, analyses, 300, {"travel": 180, "work": 20})
    analyses.run()
    [proposal] = analyses.proposals()
    assert proposal["figures"]["share"] == pytest.approx(0.4, abs=0.15)  # 4.5 standard errors.
    assert (proposal["figures"]["sampled"], proposal["figures"]["topics"][0]["topic"]) == (150, "travel")
    assert (proposal["kind"], proposal["change"]["model"]) == ("agent_create", bank["model"])
    assert len(questions(server)) == 4
    assert apply(api, proposal)["applied_ref"]["draft"]


@needs_data
def test_scattered_topics_get_a_rule_in_the_pinned_prompt(api, analyses, bank):
    prompt = api.post("/prompts", {"name": "bank", "template": "Help people."})
    api.patch(f"/agents/{bank['id']}", {"prompt": {"id": prompt["id"]}})
    clinc(api, analyses, 42, {"travel": 6, "work": 6, "home": 6})
    analyses.run(), analyses.run()
    [proposal] = analyses.proposals("")
    assert (proposal["figures"]["share"], proposal["change"]) == (0.3, {"template_addition": RULE["rule"]})


@needs_data
def test_a_known_share_under_the_threshold_is_left_alone_although_no_tool_was_used(api, analyses, bank):
    clinc(api, analyses, 51, {"travel": 9})
    assert counts(analyses.run(), "off_purpose_agent") == {}
    assert analyses.proposals() == []


def test_without_a_sample_conversations_that_use_no_tool_count(api, analyses, bank):
    plant(api, 15, "My balance?", call("balance"))
    plant(api, 5, "A recipe for soup?")
    analyses.run()
    [proposal] = analyses.proposals()
    assert (proposal["figures"], proposal["change"]) == (
        {"share": 0.25, "turns": 20, "conversations": 5},
        None,
    )
    assert len(api.get(f"/improvements/proposals/{proposal['id']}")["evidence"]) == 5
    plant(api, 6, "My balance?", call("balance"))
    assert counts(analyses.run(), "off_purpose_agent") == {"resolved": 1}


@pytest.mark.parametrize("change", [{"purpose": None}, {"tools": []}])
def test_an_agent_without_a_purpose_or_without_tools_is_left_alone(api, analyses, bank, change):
    api.patch(f"/agents/{bank['id']}", change)
    plant(api, 20, "A recipe for soup?")
    assert counts(analyses.run(), "off_purpose_agent") == {}
    assert analyses.proposals() == []
