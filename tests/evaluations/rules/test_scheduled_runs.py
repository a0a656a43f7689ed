from datetime import datetime

import pytest

from evaluations.schedules.firing import schedules_fire
from tests.support.running import work


@pytest.fixture
def plan(suite):
    body = {
        "kind": "evaluation",
        "evaluation_id": suite["id"],
        "cron": "0 3 * * *",
        "timezone": "Europe/Amsterdam",
    }
    return lambda who: who.post("/schedules", body, expect=201)


@pytest.fixture
def night(api, path):
    """Let a schedule's next moment come, and give its runs so far, newest first."""

    def come(schedule):
        schedules_fire(datetime.fromisoformat(api.get(f"/schedules/{schedule['id']}")["next_run_at"]))
        return api.list(f"{path}/runs?schedule_id={schedule['id']}")

    return come


def test_a_schedule_queues_a_run_that_names_it_and_the_moment_that_was_due(
    api, suites, suite, path, plan, night
):
    suites.run(suite)
    schedule = plan(api)
    [run] = night(schedule)
    assert (run["status"], run["schedule_id"], run["fired_for"]) == (
        "queued",
        schedule["id"],
        schedule["next_run_at"],
    )
    assert len(api.list(f"{path}/runs")) == 2


def test_a_key_schedules_as_itself_unless_the_suite_names_a_key(api, path, plan, night):
    maker, named = api.with_key(), api.with_key(["threads"])
    schedule = plan(maker)
    night(schedule)
    work()
    api.patch(path, {"run_as_key_id": named.key_id})
    assert [run["run_as_key_id"] for run in night(schedule)] == [named.key_id, maker.key_id]


def test_a_schedule_skips_a_night_in_which_a_run_is_still_going(api, plan, night):
    schedule = plan(api)
    assert [len(night(schedule)), len(night(schedule))] == [1, 1]
    work()
    assert len(night(schedule)) == 2


def test_a_scheduled_run_works_for_nobody(api, plan, night):
    [run] = night(plan(api.for_subject("anna")))
    assert run["subject_id"] is None
