"""Every check at once, on Sierra's tau-bench conversations and on traffic without a problem."""

import json
import re

from improvements.detectors import DETECTORS
from tests.support.detecting import (
    answering,
    call,
    labelling,
    load_recorded,
    plant,
    questions,
    scenarios,
)
from tests.support.recordings import DATA, needs_data

AIRLINE = DATA / "tau-bench/tau-airline"
WHY = {"explanation": "A reason."}
MODEL = answering(
    labels=labelling(lambda item: "refund a ticket" if "refund" in item else None),
    rule=WHY | {"rule": "Check first.", "one_problem": True},
    scenarios=scenarios("My flight is late", "Can I take a second bag?", "I have lost my ticket"),
    request=WHY | {"tool": None, "request": "A tool that refunds."},
    instructions=WHY | {"name": "refunds", "purpose": "Refunds", "instructions": "Help with refunds."},
    skill=WHY | {"skill": None},
    procedure={"procedure": None},
)


def airline(api, build):
    tools = [
        each.get("function", each) for each in json.loads(AIRLINE.with_suffix(".tools.json").read_text())
    ]
    names = [build.tool(tool.pop("name"), **tool) for tool in tools]
    instructions = AIRLINE.with_suffix(".system.txt").read_text()
    build.agent(
        name="tau-airline", purpose="Booking and changing flights", instructions=instructions, tools=names
    )
    load_recorded(api, "tau-bench/tau-airline")


def customers():
    """Every name, e-mail address and user id in the records. Case tells Mia from the airport MIA."""
    text = AIRLINE.with_suffix(".jsonl").read_text()
    return set(re.findall(r'(?:first_name|last_name|email|user_id)\\": ?\\"([^\\]+)', text))


@needs_data
def test_no_request_to_the_model_holds_a_customers_name_address_or_id(api, build, server, analyses):
    airline(api, build)
    analyses.only(*DETECTORS), analyses.model(MODEL)
    lowered = {name: {"threshold": 0.01} for name in ("missing_tool", "off_purpose_agent")}
    analyses.configure(
        checks=lowered | {name: {"threshold": 1} for name in ("recurring_failure", "shared_procedure")}
    )
    analysis = analyses.run()
    assert analysis["status"] == "completed"
    asked = {trace["check"] for trace in api.list(f"/improvements/analyses/{analysis['id']}/traces")}
    assert asked >= {
        "failing_tool",
        "missing_tool",
        "off_purpose_agent",
        "recurring_failure",
        "shared_procedure",
    }
    sent = " ".join(body["messages"][-1]["content"] for body in questions(server)).replace("\\n", " ")
    # The tools' descriptions are the organisation's own text, and give an example of an id.
    personal = customers() - set(re.findall(r"\w+", AIRLINE.with_suffix(".tools.json").read_text()))
    assert len(personal) > 100
    assert personal & {*re.findall(r"\w+", sent), *re.findall(r"[\w.]+@[\w.]*\w", sent)} == set()


@needs_data
def test_the_recordings_get_the_two_real_findings_once_and_nothing_else(api, analyses):
    tau = ("tau-bench/tau-airline", "tau2-bench/tau2-airline", "tau2-bench/tau2-telecom")
    load_recorded(api, *tau, "agentdojo/dojo-slack", "agentdojo/dojo-banking")
    analyses.only(*DETECTORS)
    analyses.run(), analyses.run()
    assert [each["check"] for each in analyses.proposals("")] == ["failing_tool"] * 2


def test_healthy_traffic_gets_silence(api, build, analyses):
    build.agent(name="support", purpose="Orders", tools=[build.tool("track"), build.tool("stock")])
    for order in range(40):
        result = "Error: no such order" if order == 7 else f"Order {order} is at the depot"
        plant(api, 1, f"Where is order {order}?", call("track", result, order=order))
    plant(api, 30, ["Do you sell chairs?", "Is the lamp in stock?"], call("stock", "Plenty"))
    plant(api, 2, "Do you sell chairs?", call("stock", "None left"), feedback="down")
    plant(api, 5, "Thank you")
    for model in (None, build.model(script=MODEL)):
        api.patch("/organisation", {"analysis_model": model})
        analyses.configure()
        assert analyses.run()["status"] == "completed"
        assert analyses.proposals("") == []
