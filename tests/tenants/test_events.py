import threading

from django.db import connection, transaction

from tenants.events.services import event_emit
from tests.support.clients import at_once
from tests.support.instance import eventually
from tests.support.running import scenario

FINISHED = "evaluations.run.finished"


def run_ids(events):
    return [event["data"]["run_id"] for event in events]


def emit(api, run_id):
    return event_emit(api.tenant_id, FINISHED, run_id=run_id)


def test_a_finished_run_is_an_event_for_keys_that_may_read_the_run(api, outsider, build, suites):
    shop, payroll = (
        suites.run(suites.make(build.agent(name=name), scenario("Hi"))) for name in ("shop", "payroll")
    )
    narrow = api.with_key(policy={"agents": ["shop"]})
    assert run_ids(api.list("/events")) == [shop["id"], payroll["id"]]
    assert api.list("/events")[0]["data"]["status"] == "passed"
    assert run_ids(narrow.list("/events")) == [shop["id"]]
    assert api.with_key(["improvements"]).list("/events") == outsider.list("/events") == []
    api.with_key(["ingest"]).get("/events", expect=403)

    api.delete(f"/evaluations/{payroll['evaluation_id']}")
    assert len(api.list("/events")) == 2
    assert run_ids(narrow.list("/events")) == [shop["id"]]


def test_the_cursor_goes_on_where_it_was_and_a_strange_one_is_refused(api, outsider):
    emit(api, "evr_1")
    cursor = api.get("/events")["next_cursor"]
    assert api.get(f"/events?after={cursor}") == {"object": "list", "data": [], "next_cursor": None}
    emit(api, "evr_2")
    assert run_ids(api.get(f"/events?after={cursor}")["data"]) == ["evr_2"]
    assert outsider.invalid("GET", f"/events?after={cursor}") == ["after"]


def test_an_event_is_not_readable_before_an_earlier_one_is_committed(api):
    emitted, commit = threading.Event(), threading.Event()

    def blocked():
        with connection.cursor() as cursor:
            cursor.execute("SELECT count(*) FROM pg_locks WHERE NOT granted")
            return cursor.fetchone()[0]

    def slow():
        with transaction.atomic():
            emit(api, "evr_slow")
            emitted.set()
            commit.wait(30)

    def quick():
        emitted.wait(30)
        emit(api, "evr_quick")

    def read():
        try:
            eventually(blocked)
            return api.list("/events")
        finally:
            commit.set()

    assert at_once(3, lambda n: (slow, quick, read)[n]())[2] == []
    assert run_ids(api.list("/events")) == ["evr_slow", "evr_quick"]


def test_a_reader_misses_none_among_writers_that_commit_and_roll_back(api):
    def write(writer):
        for n in range(10):
            with transaction.atomic():
                emit(api, f"evr_{writer}_{n}")
                transaction.set_rollback(n % 2 == 1)

    seen = []

    def read_on():
        seen.extend(api.get(f"/events?limit=3&after={seen[-1]['id'] if seen else ''}")["data"])
        return len(seen) >= 30

    at_once(7, lambda n: write(n) if n else eventually(read_on))
    assert sorted(run_ids(seen)) == [f"evr_{writer}_{n}" for writer in range(1, 7) for n in range(0, 10, 2)]
