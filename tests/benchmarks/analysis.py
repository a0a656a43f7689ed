"""One analysis with every check on, of 10,000 and of 1,000,000 turns with their traces.

Four agents have four turns a conversation, and problems for the checks to find. The analysis model is
scripted and answers at once, so the time is ours. It runs from the request until a poll sees the end.
"""

import time
from collections import Counter
from contextlib import suppress
from random import Random

import psutil

from tests.benchmarks.ingest import conversations_post
from tests.support.bulk_traffic import SERIAL, multiply
from tests.support.detecting import answering, call, labelling, scenarios, talk, turn
from tests.support.instance import running
from tests.support.model_server import ScriptedServer
from tests.support.traffic import jsonl

SIZES = (10_000, 1_000_000)
AGENTS, ORIGINALS, TURNS, DAYS = 4, 1000, 4, 13
TOOLS = ["opening_hours", "find_order", "check_policy", "refund", "track"]
ASKS = [
    "Where is my",
    "I want to return the",
    "Do you still sell the",
    "How do I clean the",
    "What size is the",
]
THINGS = ["chair", "table", "lamp", "sofa", "rug", "mirror", "shelf", "bed", "desk", "clock", "vase", "pan"]
SKILL = {"name": "refunding", "description": "A customer wants money back.", "body": "1. Find the order."}
WHY = {"explanation": "A reason."}
MODEL = answering(
    labels=labelling(lambda item: "travel" if "flight" in item else None),
    rule=WHY | {"rule": "Check first.", "one_problem": True},
    scenarios=scenarios("My delivery is late", "Has it been shipped?", "Nothing has arrived yet"),
    request=WHY | {"tool": None, "request": "A tool that books flights."},
    instructions=WHY | {"name": "travel-desk", "purpose": "Travel", "instructions": "Help with travel."},
    body=WHY | {"body": "1. Ask for the order.\n2. Send a label."},
    skill=WHY | {"skill": SKILL, "covered_by": None},
    fact=WHY | {"fact": "Closing time at the week's end is 17:00."},
)


def measure():
    return {f"{turns:,} turns": _measured(turns) for turns in SIZES}


def _measured(turns):
    with ScriptedServer() as server, running(env={"CORE_IMPROVEMENTS_ENABLED": "true"}) as instance:
        server.script("analyst", MODEL)
        prepare(instance, server.url, turns)
        return _analysed(instance)


def prepare(instance, model_url, turns):
    prices = {"input_price_eur": 1, "output_price_eur": 2}
    instance.api(
        "POST", "/models", {"name": "analyst", "provider": "openai", "base_url": model_url, **prices}
    )
    instance.api("PATCH", "/organisation", {"analysis_model": "analyst"})
    checks = {name: {"enabled": True} for name in instance.api("GET", "/improvements/settings")["checks"]}
    instance.api("PATCH", "/improvements/settings", {"enabled": True, "checks": checks})
    for name in TOOLS:
        instance.api("POST", "/tools", {"name": name, "description": name, "parameters": {"type": "object"}})
    text = "---\nname: returns\ndescription: Taking a return\n---\n1. Ask for the order."
    skill = instance.api("POST", "/skills", {"name": "returns", "skill_md": text})
    for number in range(AGENTS):
        agent = {"name": f"agent-{number}", "model": "analyst", "purpose": "Orders of a furniture shop"}
        instance.api("POST", "/agents", agent | {"tools": TOOLS, "skills": [{"id": skill["id"]}]})
    store = instance.api("POST", "/memory-stores", {"name": "shop"})["id"]
    for number in range(10):
        note = {"store_id": store, "subject_id": f"u-{number}"}
        instance.api("POST", "/memory", note | {"text": "The shop closes at 17:00 on Fridays"})
        instance.api("POST", "/memory", note | {"text": "A photo makes a return faster", "kind": "episode"})
    conversations_post(instance, jsonl(*map(_conversation, range(ORIGINALS))))
    multiply(instance.database_url, turns // TURNS - ORIGINALS, DAYS, traces=True)


def _conversation(number):
    random, agent = Random(number), number % AGENTS
    ask, things = random.choice(ASKS), " and ".join(random.sample(THINGS, 2))
    text = (
        f"Book me a flight, for the {things}" if agent == 3 and random.random() < 0.3 else f"{ask} {things}?"
    )
    first = [call("opening_hours", "Open from 9 to 17")] if agent < 2 else []
    order = call("find_order", f"Order {SERIAL} left the depot this morning. " * 4, order=SERIAL)
    refund = call(
        "refund", f"Error: order A{SERIAL} is already refunded" if random.random() < 0.2 else "Done"
    )
    returning = "return" in ask
    load = [call("load_skill", "1. Ask for the order.", name="returns")] if returning else []
    later = [turn("It is my last order", order, call("check_policy")), turn("Yes, go ahead", refund)]
    later += [turn("Thank you, that is all for today", *load)]
    bad = random.random() < (0.5 if returning else 0.01)
    return talk(text, *first, then=later, agent=f"agent-{agent}", feedback="down" if bad else None)


def _analysed(instance):
    workers, peak, began = instance.processes("workers"), 0, time.perf_counter()
    path = f"/improvements/analyses/{instance.api('POST', '/improvements/analyses')['id']}"
    while (analysis := instance.api("GET", path))["status"] in ("queued", "running"):
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, *(worker.memory_info().rss for worker in workers))
        time.sleep(0.1)
    seconds = time.perf_counter() - began
    assert analysis["status"] == "completed", (analysis, instance.output)
    proposals = instance.api("GET", "/improvements/proposals?limit=200")["data"]
    return {
        "seconds": round(seconds, 1),
        "worker's peak MB": round(peak / 2**20),
        "model calls": analysis["model_calls"],
        "model calls allowed": instance.api("GET", "/improvements/settings")["max_model_calls"],
        "proposals": dict(Counter(proposal["check"] for proposal in proposals)),
    }
