"""Trials on a real server, whose workers are other processes, with checks that are not planted."""

import pytest

from tests.support.building import Builder
from tests.support.instance import eventually, running
from tests.support.model_server import calls, echo, last_user_message
from tests.support.running import Suites
from tests.support.trying import metered, questions, system


class Client:
    def __init__(self, instance):
        self.instance = instance

    def get(self, path):
        return self.instance.api("GET", path)

    def post(self, path, body=None, expect=None):
        return self.instance.api("POST", path, body or {})

    def ended(self, path):
        return eventually(lambda: (row := self.get(path))["finished_at"] and row)

    def analyse(self):
        checks = self.ended(f"/improvements/analyses/{self.post('/improvements/analyses')['id']}")["checks"]
        return {check: {name: n for name, n in counts.items() if n} for check, counts in checks.items()}

    def proposal(self, check):
        [proposal] = self.get(f"/improvements/proposals?check={check}")["data"]
        return proposal


def looks_up_the_hours(body):
    if "nine to five" in system(body):
        return "No." if last_user_message(body) == "question 2" else echo(body)
    return calls(("hours", {})) if body["messages"][-1]["role"] == "user" else echo(body)


def test_a_trim_is_published_a_worse_model_is_not_proposed_and_a_harmful_change_is_held(server):
    with running(env={"CORE_IMPROVEMENTS_ENABLED": "1"}) as instance:
        api = Client(instance)
        build, suites = Builder(api, server), Suites(api)
        instance.api("PATCH", "/organisation", {"tracing_enabled": True})
        wrong_once = metered(lambda body: "No." if last_user_message(body) == "question 3" else echo(body))
        build.model("cheap", wrong_once, input_price_eur=0.1, output_price_eur=0.2)
        heavy = build.agent(metered(), tools=[build.tool("idle", description="Idle. " * 50)])
        dear = build.agent(metered())
        asking = build.agent(looks_up_the_hours, tools=[build.tool("hours", lambda _: "Open nine to five")])
        for agent, size in ((heavy, 5), (dear, 5), (asking, 4)):
            api.ended(suites.path(suites.start(suites.make(agent, *questions(size)))))
            for number in range(5):
                build.say(agent, f"hello {number}")
        key = api.post("/keys", {"name": "trials", "capabilities": ["threads"], "monthly_cost_cap_eur": 1})
        settings = {"enabled": True, "min_turns": 5, "trial_key_id": key["id"], "prove_automatically": True}
        settings |= {
            "checks": {"leaner_agent": {"enabled": True}},
            "apply_level": {"agent_version": "publish"},
        }
        instance.api("PATCH", "/improvements/settings", settings)

        first = api.analyse()
        assert (first["leaner_agent"]["queued"], first["repeated_first_call"]["queued"]) == (2, 1)
        held = eventually(lambda: (p := api.proposal("repeated_first_call"))["proof"]["finished_at"] and p)
        assert [step["title"] for step in held["proof"]["regressed"]] == ["Question 2"]
        assert (held["status"], held["auto_apply_refused"]) == ("open", "harmful")
        assert instance.request("GET", f"/runs/{held['proof']['candidate']['run_id']}")[0] == 404

        outcomes = {}
        eventually(lambda: outcomes.update(later := api.analyse()["leaner_agent"]) or "running" not in later)
        assert (outcomes["proposed"], outcomes["not_better"]) == (1, 1)
        trimmed = api.proposal("leaner_agent")
        before, after = (trimmed["figures"][side]["cost_eur"] for side in ("baseline", "candidate"))
        saving = (before - after) / 5 * trimmed["figures"]["turns_per_month"]
        assert trimmed["figures"]["monthly_saving_eur"] == pytest.approx(saving)
        api.post(f"/improvements/proposals/{trimmed['id']}/apply")
        assert [api.get(f"/agents/{agent['id']}")["version"] for agent in (heavy, dear, asking)] == [2, 1, 1]
