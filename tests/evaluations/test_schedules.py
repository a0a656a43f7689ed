from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from evaluations.runs.models import Run
from evaluations.schedules import firing
from evaluations.schedules.firing import schedules_fire
from evaluations.schedules.models import Schedule
from tenants.clock import next_moment
from tenants.operators.roles import Role
from tenants.work import tick
from tests.support.clients import at_once
from tests.support.grids import questions
from tests.support.pages import send, show
from tests.support.running import work

AMSTERDAM = "Europe/Amsterdam"
NOON = datetime(2027, 6, 1, 12, tzinfo=UTC)
HOUR = timedelta(hours=1)


@pytest.fixture
def suite(suites, obedient):
    return suites.make(obedient, *questions(1))


def body(suite, cron="0 * * * *", **fields):
    return {"kind": "evaluation", "evaluation_id": suite["id"], "cron": cron, **fields}


def made_at(api, moment, suite, cron="0 * * * *", zone="UTC"):
    """A schedule as it would be had it been made at that moment."""
    schedule = api.post("/schedules", body(suite, cron, timezone=zone), expect=201)
    Schedule.objects.filter(pk=schedule["id"]).update(next_run_at=next_moment(cron, zone, moment))
    return schedule


def firings(api, schedule):
    return api.list(f"/schedules/{schedule['id']}/firings")[::-1]


def test_a_schedule_is_made_changed_paused_and_deleted(api, outsider, suite):
    schedule = api.post("/schedules", body(suite, " 0  3 * * * ", timezone="europe/amsterdam"), expect=201)
    path = f"/schedules/{schedule['id']}"
    assert (schedule["cron"], schedule["timezone"], schedule["enabled"]) == ("0 3 * * *", AMSTERDAM, True)
    assert datetime.fromisoformat(schedule["next_run_at"]).astimezone(ZoneInfo(AMSTERDAM)).hour == 3
    assert api.patch(path, {"enabled": False})["next_run_at"] is None
    assert api.patch(path, {"cron": "0 4 * * *"})["enabled"] is False
    assert api.patch(path, {"enabled": True})["next_run_at"]
    assert [each["id"] for each in api.list(f"/schedules?evaluation_id={suite['id']}")] == [schedule["id"]]
    outsider.get(path, expect=404)
    assert outsider.invalid("POST", "/schedules", body(suite)) == ["evaluation_id"]
    api.delete(path, expect=204)
    assert api.list("/schedules") == []


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("cron", "nightly"),
        ("cron", "* * * * * *"),
        ("cron", "0 0 30 2 *"),
        ("timezone", "Mars"),
        ("kind", "x"),
    ],
)
def test_a_clock_that_cannot_work_is_refused(api, suite, field, value):
    assert api.invalid("POST", "/schedules", body(suite) | {field: value}) == [field]


def test_a_tick_fires_what_is_due_and_the_run_names_its_moment(api, suites, suite):
    schedule, manual = made_at(api, timezone.now() - HOUR, suite), suites.run(suite)
    due = api.get(f"/schedules/{schedule['id']}")["next_run_at"]
    api.patch(f"/schedules/{schedule['id']}", {"cron": schedule["cron"]})
    tick()
    tick()
    [run] = api.list(f"/evaluations/{suite['id']}/runs?schedule_id={schedule['id']}")
    assert (run["fired_for"], run["run_as_key_id"], run["purpose"]) == (due, api.key_id, "regular")
    assert (manual["schedule_id"], suites.finish(run)["status"]) == (None, "passed")


@pytest.mark.parametrize(
    ("start", "cron", "expected"),
    [
        ("2027-03-27", "30 2 * * *", ["27 02:30+0100", "28 03:00+0200", "29 02:30+0200"]),
        ("2027-03-27", "0 6 * * *", ["27 06:00+0100", "28 06:00+0200", "29 06:00+0200"]),
        ("2027-10-30", "30 2 * * *", ["30 02:30+0200", "31 02:30+0200", "01 02:30+0100"]),
        ("2027-10-30", "0 6 * * *", ["30 06:00+0200", "31 06:00+0100", "01 06:00+0100"]),
    ],
)
def test_two_workers_fire_once_per_moment_across_a_clock_change(api, suite, start, cron, expected):
    start = datetime.fromisoformat(start).replace(tzinfo=UTC)
    schedule = made_at(api, start, suite, cron, AMSTERDAM)
    for day in range(3):
        for now in (start + timedelta(days=day, minutes=30 * half) for half in range(12)):
            at_once(2, lambda _, now=now: schedules_fire(now))
            # Were a run left going, it would hide a second firing as a skipped one.
            Run.objects.update(status="passed")
    fired = Run.objects.order_by("id").values_list("fired_for", flat=True)
    assert [f"{moment.astimezone(ZoneInfo(AMSTERDAM)):%d %H:%M%z}" for moment in fired] == expected
    assert [(each["outcome"], each["missed"]) for each in firings(api, schedule)] == [("started", 0)] * 3


def test_downtime_gives_one_run_and_records_what_was_missed(api, suite):
    schedule = made_at(api, NOON, suite)
    schedules_fire(NOON + 24.5 * HOUR)
    assert Run.objects.get().fired_for == NOON + 24 * HOUR
    assert Schedule.objects.get().next_run_at == NOON + 25 * HOUR
    assert [each["missed"] for each in firings(api, schedule)] == [23]


def test_a_moment_is_skipped_while_a_run_is_going(api, suite):
    schedule = made_at(api, NOON, suite)
    schedules_fire(NOON + HOUR)
    schedules_fire(NOON + 2 * HOUR)
    work()
    schedules_fire(NOON + 3 * HOUR)
    assert [each["outcome"] for each in firings(api, schedule)] == ["started", "skipped", "started"]
    assert Run.objects.count() == 2


def test_a_connection_lost_after_queueing_leaves_no_run_and_the_moment_fires_once(api, suite, monkeypatch):
    schedule, start = made_at(api, NOON, suite), firing.runs_start

    def start_and_lose_the_connection(*arguments, **fields):
        start(*arguments, **fields)
        connection.connection.close()

    with monkeypatch.context() as patch:
        patch.setattr(firing, "runs_start", start_and_lose_the_connection)
        at_once(1, lambda _: schedules_fire(NOON + HOUR))
    assert not Run.objects.exists()
    schedules_fire(NOON + HOUR)
    schedules_fire(NOON + HOUR)
    assert (Run.objects.count(), len(firings(api, schedule))) == (1, 1)


def test_it_fires_as_the_named_key_else_as_its_maker_and_never_falls_back(api, admin, suite):
    maker, named = api.with_key(), api.with_key(["threads"])
    admin.post("/schedules", body(suite), expect=409)
    schedule = made_at(maker, NOON, suite)
    for hours, change in enumerate(
        [
            lambda: None,
            lambda: api.patch(f"/evaluations/{suite['id']}", {"run_as_key_id": named.key_id}),
            lambda: api.delete(f"/keys/{named.key_id}"),
        ],
        1,
    ):
        change()
        schedules_fire(NOON + hours * HOUR)
        work()
    assert [run.run_as_key_id for run in Run.objects.order_by("id")] == [maker.key_id, named.key_id]
    assert firings(api, schedule)[-1]["outcome"] == "refused"
    assert "deleted" in show(admin, "schedules") and "deleted" in show(admin, f"schedules/{schedule['id']}")


def test_a_key_that_may_only_work_for_a_person_makes_no_scheduled_turns(api, suite):
    maker = api.with_key()
    schedule = made_at(maker, NOON, suite)
    api.patch(f"/keys/{maker.key_id}", {"policy": {"require_subject": True}})
    schedules_fire(NOON + HOUR)
    assert (firings(api, schedule)[0]["outcome"], Run.objects.count()) == ("refused", 0)
    maker.for_subject("anna").post("/schedules", body(suite), expect=422)


def test_the_console_makes_changes_and_deletes_a_schedule(api, admin, suite):
    fields = {"evaluation_id": suite["id"], "cron": "0 3 * * *", "timezone": AMSTERDAM, "enabled": "on"}
    assert "must first name a key" in send(admin, "schedules/new", expect=422, **fields).text
    api.patch(f"/evaluations/{suite['id']}", {"run_as_key_id": api.key_id})
    assert (
        'value="at three"' in send(admin, "schedules/new", expect=422, **fields | {"cron": "at three"}).text
    )
    path = "schedules/" + send(admin, "schedules/new", **fields).url.rpartition("/")[2]
    assert AMSTERDAM in show(admin, f"suites/{suite['id']}/schedules")
    send(api.as_operator(Role.VIEWER), f"{path}/delete", expect=403)
    send(admin, path, cron="0 4 * * *", timezone="UTC")
    assert [(each["cron"], each["enabled"]) for each in api.list("/schedules")] == [("0 4 * * *", False)]
    send(admin, f"{path}/delete")
    assert "No schedules yet" in show(admin, "schedules")


def test_the_list_takes_as_many_queries_for_many_schedules_as_for_one(api, admin, suite):
    counts = []
    for more in (1, 4):
        for _ in range(more):
            made_at(api, NOON, suite)
        schedules_fire(NOON + HOUR)
        with CaptureQueriesContext(connection) as queries:
            show(admin, "schedules")
        counts.append(len(queries))
    assert counts[0] == counts[1] <= 10
