"""A worker that stalls past its lease stands in for one that died: it may write nothing more."""

import asyncio
import threading
from datetime import timedelta

import psycopg
import pytest
from django.db import OperationalError
from django.utils import timezone

from evaluations.playing import worker
from evaluations.runs.models import Run, StepResult
from tenants.usage import meter
from tenants.usage.models import Reservation
from tenants.work import WORKER_APPLICATION, tick
from tests.support.clients import at_once
from tests.support.instance import eventually
from tests.support.model_server import calls, last_user_message
from tests.support.running import scenario, work, working


@pytest.fixture
def stall(monkeypatch):
    """An answer that hangs the first time, and a way to let another worker take over meanwhile."""
    monkeypatch.setattr(worker, "RENEW_SECONDS", 3600)

    class Stall:
        reached, over = threading.Event(), threading.Event()

        async def once(self, answer):
            if not self.reached.is_set():
                self.reached.set()
                await asyncio.to_thread(self.over.wait, 30)
            return answer

        def take_over(self, saved):
            with working():
                eventually(lambda: self.reached.is_set() and StepResult.objects.count() == saved)
                Run.objects.update(lease_until=timezone.now())
                tick()
                work()
                self.over.set()

    return Stall()


@pytest.mark.parametrize("tracing", [True, False])
def test_another_worker_goes_on_from_the_last_saved_step(api, build, suites, server, stall, tracing):
    api.patch("/organisation", {"tracing_enabled": tracing})
    used = []

    def script(body):
        if len(body["messages"]) == 1:
            return calls(("look_up", {}))
        return stall.once("slow") if last_user_message(body) == "two" else "fine"

    agent = build.agent(script, tools=[build.tool("look_up", lambda _: used.append(1) or "found")])
    run = suites.start(suites.make(agent, scenario("one", "two", "three")))
    stall.take_over(saved=1)
    run = suites.read(run)
    assert (run["status"], run["completed_steps"], len(used)) == ("passed", 3, 1)
    assert len(api.list("/responses")) == 3
    third = next(
        r.body for r in server.requests if "messages" in r.body and last_user_message(r.body) == "three"
    )
    assert [m["role"] for m in third["messages"]] == [
        "user",
        "assistant",
        "tool",
        "assistant",
        "user",
        "assistant",
        "user",
    ]
    assert not StepResult.objects.filter(exchange__isnull=False).exists()


def test_a_step_that_outlasts_the_lease_is_not_handed_out_again(api, build, suites, monkeypatch):
    monkeypatch.setattr(worker, "RENEW_SECONDS", 0.05)
    used, over = [], threading.Event()

    async def slow(request):
        used.append(1)
        await asyncio.to_thread(over.wait, 30)
        return "found"

    tools = [build.tool("look_up", slow)]
    agent = build.agent(lambda body: "fine" if body["messages"][1:] else calls(("look_up", {})), tools=tools)
    run = suites.start(suites.make(agent, scenario("one")))
    with working():
        eventually(lambda: used)
        Run.objects.update(lease_until=(end := timezone.now() + timedelta(seconds=1)))
        eventually(lambda: timezone.now() > end and Run.objects.get().lease_until > end)
        tick()
        at_once(1, lambda _: worker.runs_work())
        over.set()
    assert (suites.read(run)["status"], len(used)) == ("passed", 1)


def test_a_step_cut_off_in_a_real_call_is_errored_and_not_called_again(build, suites, stall):
    used = []
    tool = build.tool("refund", lambda _: used.append(1) or stall.once({}))
    agent = build.agent(
        lambda body: calls((tool, {})) if body["messages"][-1]["content"] == "two" else "fine", tools=[tool]
    )
    run = suites.start(suites.make(agent, scenario("one", "two", "three")))
    stall.take_over(saved=1)
    run = suites.read(run)
    assert [result["status"] for result in run["results"]] == ["passed", "errored", "errored"]
    assert (run["status"], len(used)) == ("errored", 1)


def test_a_takeover_frees_what_the_dead_worker_reserved(api, build, suites, stall):
    model = build.model(
        script=lambda _: stall.once("fine"),
        input_price_eur=0,
        output_price_eur=200,
        parameters={"max_tokens": 50},
    )
    key = api.with_key(monthly_cost_cap_eur=0.01)
    run = suites.start(suites.make(build.agent(model=model), scenario("one"), run_as_key_id=key.key_id))
    stall.take_over(saved=0)
    assert suites.read(run)["status"] == "passed"
    assert not Reservation.objects.exists()


def test_a_worker_that_froze_in_a_transaction_loses_its_locks(database, settings, build, suites):
    run = suites.start(suites.make(build.agent(), scenario("one")))
    with psycopg.connect(database, application_name=WORKER_APPLICATION) as frozen:
        frozen.execute("SELECT 1 FROM evaluations_run FOR UPDATE")
        tick()
        assert suites.finish(run)["status"] == "queued"
        lease, settings.LEASE_SECONDS = settings.LEASE_SECONDS, 0
        tick()
        with pytest.raises(psycopg.OperationalError):
            eventually(lambda: not frozen.execute("SELECT 1"))
    settings.LEASE_SECONDS = lease
    tick()
    assert suites.finish(run)["status"] == "passed"


def test_a_run_under_a_cap_outlasts_a_lost_connection(api, build, suites, monkeypatch):
    api.patch("/organisation", {"monthly_cost_cap_eur": 5})
    outages, decide = [OperationalError()], meter._decide

    def commit_and_lose_the_answer(caps, tickets):
        decide(caps, tickets)
        if outages:
            tickets[0].granted = False
            raise outages.pop()

    monkeypatch.setattr(meter, "_decide", commit_and_lose_the_answer)
    assert suites.run(suites.make(build.agent(), scenario("one")))["status"] == "passed"
    assert not outages and not Reservation.objects.exists()


def test_an_external_agent_is_not_asked_again_after_a_crash(build, suites, server, stall):
    url = server.route("/chat", lambda request: stall.once("fine") if request.body == ["two"] else "fine")
    agent = build.agent(endpoint={"protocol": "http", "url": url, "request": ["{{input}}"]})
    run = suites.start(suites.make(agent, scenario("one", "two", "three")))
    stall.take_over(saved=1)
    assert [result["status"] for result in suites.read(run)["results"]] == ["passed", "errored", "errored"]
    assert [request.body for request in server.requests] == [["one"], ["two"]]
