"""Clients that keep an instance busy, note what it acknowledged, and hold it to that afterwards."""

import asyncio
import itertools
import json
import threading
from collections import Counter
from contextlib import contextmanager
from http.client import HTTPException

import psycopg

from tests.support.instance import eventually
from tests.support.model_server import calls, last_user_message


class Load:
    pause = 0.3

    def __init__(self, instance):
        self.instance, self.numbers, self.surprises = instance, itertools.count(), []

    def call(self, method, path, body=None, allow=()):
        """None when the service is down. Any other refusal is a fault."""
        try:
            status, text = self.instance.request(method, path, body)
        except (OSError, HTTPException):
            return None
        if status >= 300 and status not in (503, *allow):
            self.surprises.append((method, path, status, text))
        return json.loads(text) if status < 300 else None

    def sql(self, query):
        with psycopg.connect(self.instance.database_url) as connection:
            return connection.execute(query).fetchall()

    def settled(self, table):
        return not self.sql(f"SELECT 1 FROM {table} WHERE status IN ('queued', 'running')")


@contextmanager
def under(*loads):
    done = threading.Event()

    def repeat(load):
        while not done.wait(load.pause):
            load.act()

    threads = [threading.Thread(target=repeat, args=[load], daemon=True) for load in loads]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        done.set()
        for thread in threads:
            thread.join()


def verified(instance, *loads):
    """Each load's figures, once the instance is up and nothing is left running."""
    eventually(instance.healthy)
    figures = {name: figure for load in loads for name, figure in load.verify().items()}
    surprises = [surprise for load in loads for surprise in load.surprises]
    assert not surprises, surprises
    return figures


class Runs(Load):
    """Under a cap. Half the scenarios call a real tool in every step, with a token that is the step's own."""

    SCENARIOS, STEPS, AT_ONCE = 6, 4, 8

    def __init__(self, instance, server):
        super().__init__(instance)
        self.tool_calls, self.started, self.unfinished, self.seen = Counter(), [], [], {}
        server.script("agent", self._model)
        model = {"provider": "openai", "base_url": server.url, "input_price_eur": 1, "output_price_eur": 2}
        for name in ("agent", "judge"):
            instance.api("POST", "/models", {"name": name, **model})
        http = {"url": server.route("/pay", self._tool)}
        instance.api("POST", "/tools", {"name": "pay", "description": "Pay", "http": http})
        agent = instance.api("POST", "/agents", {"name": "payer", "model": "agent", "tools": ["pay"]})
        key = instance.api(
            "POST", "/keys", {"name": "runs", "capabilities": ["threads"], "monthly_cost_cap_eur": 500}
        )
        suite = {"name": "Load", "agents": [agent["id"]], "judge_model": "judge", "run_as_key_id": key["id"]}
        self.path = f"/evaluations/{instance.api('POST', '/evaluations', suite)['id']}/runs"

    async def _model(self, body):
        await asyncio.sleep(0.2)
        token = last_user_message(body)
        pays = token.startswith("pay") and body["messages"][-1]["role"] == "user"
        return calls(("pay", {"token": token})) if pays else f"done {token}"

    async def _tool(self, request):
        self.tool_calls[request.body["token"]] += 1
        await asyncio.sleep(0.05)
        return {"paid": True}

    def act(self):
        if len(self.unfinished) < self.AT_ONCE:
            self.start()
        for run_id in list(self.unfinished):
            if run := self.call("GET", f"{self.path}/{run_id}"):
                self.seen[run_id] = run["results"]
                if run["finished_at"]:
                    self.unfinished.remove(run_id)

    def start(self):
        number = next(self.numbers)
        scenarios = [
            self._scenario(f"{'pay' if n % 2 else 'say'} {number}.{n}") for n in range(self.SCENARIOS)
        ]
        if answer := self.call("POST", self.path, {"scenarios": scenarios}):
            self.started.append(answer["data"][0]["id"])
            self.unfinished.append(self.started[-1])

    def _scenario(self, title):
        steps = [{"input": f"{title}.{n}", "checks": [{"kind": "polite_tone"}]} for n in range(self.STEPS)]
        return {"title": title, "steps": steps}

    def verify(self):
        eventually(lambda: self.settled("evaluations_run"))
        statuses = Counter()
        for run_id in self.started:
            run = self.instance.api("GET", f"{self.path}/{run_id}")
            tokens = [step["input"] for scenario in run["scenarios"] for step in scenario["steps"]]
            assert run["completed_steps"] == len(tokens), run["reason"]
            assert all(result in run["results"] for result in self.seen.get(run_id, []))
            for token, result in zip(tokens, run["results"], strict=True):
                self._verify_step(token, result)
                statuses[result["status"]] += 1
        assert set(self.tool_calls.values()) == {1}
        assert (
            self.sql("SELECT 1 FROM runtime_response GROUP BY thread_id, position HAVING count(*) > 1") == []
        )
        eventually(lambda: not self.sql("SELECT 1 FROM tenants_reservation"))
        return {"runs": len(self.started), "steps": dict(statuses), "real tool calls": len(self.tool_calls)}

    def _verify_step(self, token, result):
        """Only a step that may have called its tool, or follows one, is ever given up."""
        if token.startswith("say") or result["status"] != "errored":
            assert (result["status"], result["output_text"]) == ("passed", f"done {token}"), result
            assert self.tool_calls.get(token, 0) == token.startswith("pay")
        else:
            assert "began a real call" in result["reason"] or "earlier step" in result["reason"], result


class Imports(Load):
    """Each file is of a new agent that opens every conversation with one call, which makes a proposal."""

    CONVERSATIONS = 200
    pause = 1.5

    def __init__(self, instance):
        super().__init__(instance)
        self.imported = 0

    def act(self):
        """A file that was not acknowledged is sent again, as a client would."""
        agent = f"imported-{self.imported}"
        lines = [{"id": str(n), "agent": agent, "messages": _opening(n)} for n in range(self.CONVERSATIONS)]
        if report := self.call("POST", "/conversations/import", "\n".join(map(json.dumps, lines)).encode()):
            self.surprises += report["errors"]
            self.imported += 1

    def verify(self):
        turns = dict(self.sql(_TURNS_PER_AGENT))
        assert [turns.get(f"imported-{n}") for n in range(self.imported)] == [
            self.CONVERSATIONS
        ] * self.imported
        return {"imported files": self.imported}


_TURNS_PER_AGENT = (
    "SELECT name, count(*) FROM runtime_response JOIN runtime_agent a ON a.id = agent_id GROUP BY 1"
)


def _opening(number):
    call = {"id": "1", "type": "function", "function": {"name": "get_hours", "arguments": "{}"}}
    return [
        {"role": "user", "content": f"Question {number}"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "We are open from nine to five."},
        {"role": "assistant", "content": "From nine to five."},
    ]


class Improvements(Load):
    def __init__(self, instance):
        super().__init__(instance)
        self.analyses, self.applied = [], []
        instance.api("PATCH", "/improvements/settings", {"enabled": True})

    def act(self):
        if analysis := self.call("POST", "/improvements/analyses", allow=[409]):
            self.analyses.append(analysis["id"])
        for proposal in (self.call("GET", "/improvements/proposals?status=open&limit=2") or {"data": []})[
            "data"
        ]:
            if self.call("POST", f"/improvements/proposals/{proposal['id']}/apply", allow=[409]):
                self.applied.append(proposal["id"])

    def verify(self):
        eventually(lambda: self.settled("improvements_analysis"))
        statuses = Counter(
            self.instance.api("GET", f"/improvements/analyses/{id}")["status"] for id in self.analyses
        )
        applied = dict(self.sql("SELECT id, target_id FROM improvements_proposal WHERE status = 'applied'"))
        drafts = self.sql("SELECT parent_id FROM runtime_agentversion WHERE published_at IS NULL")
        assert self.applied and set(self.applied) <= set(applied)
        assert sorted(applied.values()) == sorted(agent_id for (agent_id,) in drafts)
        return {"analyses": dict(statuses), "applies": len(applied)}
