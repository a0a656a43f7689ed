"""An agent with traffic, a suite and a trial key: all that a trial needs."""

import itertools
import json

import pytest

from improvements.analyses.runner import analyses_work
from tests.support.model_server import echo, raw
from tests.support.planting import path
from tests.support.running import contains, scenario, step, work

_numbers = itertools.count(1)
CHEAP = {"input_price_eur": 0.5, "output_price_eur": 1}
JUDGED = {"kind": "llm_judge", "expected": "It repeats the question."}
HARM = {"instructions_addition": "Refuse hard questions."}
NO_TRIM = {"all_tools_used": 1, "no_cheaper_model": 1}


def questions(count=5, *checks, **fields):
    """Scenarios that an echo passes."""
    return [
        scenario(step(f"question {n}", contains(f"question {n}"), *checks), title=f"Question {n}", **fields)
        for n in range(1, count + 1)
    ]


def metered(answer=echo):
    """A model that bills for all that it is sent, so that tools and instructions cost money."""

    def script(body):
        sent = len(json.dumps([body["messages"], body.get("tools")])) // 4
        choice = {"message": {"role": "assistant", "content": answer(body)}, "finish_reason": "stop"}
        return raw(200, {"choices": [choice], "usage": {"prompt_tokens": sent, "completion_tokens": 10}})

    return script


def system(body):
    return "".join(m["content"] for m in body["messages"] if m["role"] in ("system", "developer"))


class Lab:
    def __init__(self, api, build, suites, analyses):
        self.api, self.build, self.suites, self.analyses = api, build, suites, analyses
        self.key = self.name_key()

    def name_key(self, capabilities=("threads",), **fields):
        key = self.api.with_key(capabilities, **{"monthly_cost_cap_eur": 5} | fields)
        self.analyses.configure(trial_key_id=key.key_id)
        return key

    def agent(self, script=None, scenarios=None, suite=None, history=True, **fields):
        """With one turn of traffic, and one run of its suite."""
        agent = self.build.agent(script or metered(), **fields)
        self.build.say(agent, "hello")
        self.suite = self.suites.make(agent, *(scenarios or questions()), **suite or {})
        self.history = self.suites.run(self.suite) if history else None
        return agent

    def heavy(self, **options):
        """An agent that carries a tool with a long description, and never calls it."""
        return self.agent(
            tools=[self.build.tool(f"idle_{next(_numbers)}", description="Idle. " * 50)], **options
        )

    def counts(self):
        check = self.analyses.run()["checks"]["leaner_agent"]
        assert check["outcome"] == "completed"
        return {n: v for n, v in check.items() if v and n not in ("outcome", "written")}

    def queue_only(self):
        """An analysis whose trial is left waiting."""
        analysis = self.api.post("/improvements/analyses", expect=202)
        analyses_work()
        return self.api.get(f"/improvements/analyses/{analysis['id']}")["checks"]["leaner_agent"]

    def start(self, proposal, caller=None, expect=202, **body):
        return (caller or self.api).post(path(proposal, "trial"), body, expect=expect)

    def prove(self, proposal, caller=None, **body):
        self.start(proposal, caller, **body)
        work()
        return self.proof(proposal)

    def proof(self, proposal):
        return self.api.get(path(proposal))["proof"]


@pytest.fixture
def lab(api, build, suites, analyses):
    return Lab(api, build, suites, analyses)


@pytest.fixture
def leaner(analyses):
    analyses.only("leaner_agent")
    analyses.configure(min_turns=1)
