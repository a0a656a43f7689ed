from datetime import timedelta

import pytest
from django.utils import timezone

from runtime import retention
from runtime.turns.models import SpanSet, Trace
from tenants.signals import ticked
from tests.support.running import contains, scenario, step
from tests.support.spans import order_trace, span
from tests.support.traffic import line, load, only_thread, send_spans

DAY = 86_400


@pytest.fixture
def tick_after(monkeypatch):
    def tick(**later):
        then = timezone.now() + timedelta(**later)
        with monkeypatch.context() as patch:
            patch.setattr(timezone, "now", lambda: then)
            patch.setattr(retention, "SECONDS_A_TICK", 60)
            ticked.send(None)

    return tick


def test_an_old_run_keeps_status_score_cost_and_times_while_its_details_and_threads_go(
    api, build, suites, tick_after
):
    api.patch("/organisation", {"retention_days": 30})
    before = suites.run(suites.make(build.agent(), scenario(step("Hello", contains("Hello")))))
    tick_after(days=29)
    assert suites.read(before) == before
    tick_after(days=31)
    after = suites.read(before)
    kept = ("status", "score", "cost_eur", "created_at", "started_at", "finished_at")
    assert [after[name] for name in kept] == [before[name] for name in kept]
    assert after["expired_at"]
    assert not any(after[name] for name in ("scenarios", "results", "thread_ids"))
    assert api.list("/threads") == []


def test_a_run_that_has_not_finished_does_not_expire(api, build, suites, tick_after):
    api.patch("/organisation", {"retention_days": 1})
    run = suites.start(suites.make(build.agent(), scenario("Hello")))
    tick_after(days=2)
    assert suites.read(run)["expired_at"] is None
    assert suites.finish(run)["status"] == "passed"


def test_old_conversations_go_in_batches_and_only_where_a_term_is_set(api, outsider, tick_after, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 2)
    api.patch("/organisation", {"retention_days": 30})
    for client in (api, outsider):
        load(client, line("new"), *(line(number, started_at="2020-01-01T00:00:00Z") for number in range(5)))
        send_spans(client, order_trace(at=-40 * DAY))
    tick_after()
    assert (only_thread(api)["external_id"], len(outsider.list("/threads"))) == ("new", 7)
    assert (Trace.objects.count(), SpanSet.objects.count()) == (8, 1)


def test_a_conversation_that_goes_on_loses_only_its_old_traces(api, tick_after):
    api.patch("/organisation", {"retention_days": 30})
    send_spans(
        api, order_trace(1, at=-40 * DAY, **{"session.id": "s"}) + order_trace(2, **{"session.id": "s"})
    )
    tick_after()
    old, new = only_thread(api)["responses"]
    api.get(f"/responses/{old['id']}/trace", expect=404)
    assert SpanSet.objects.get().response_id == new["id"]


def test_spans_that_never_became_a_turn_go_after_an_hour(api, tick_after):
    send_spans(api, [span(1, {"http.route": "/health"}, trace=2), *order_trace()])
    tick_after(minutes=59)
    assert SpanSet.objects.count() == 2
    tick_after(minutes=61)
    assert SpanSet.objects.get().response_id
