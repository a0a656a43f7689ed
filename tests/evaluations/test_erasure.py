import asyncio
import threading

from runtime.traffic.uploads import upload_create
from runtime.turns.records import OWN_TRACE_PREFIX
from tenants.operators.roles import Role
from tests.support.dump import database_dump
from tests.support.instance import eventually
from tests.support.model_server import last_user_message
from tests.support.pages import send, show
from tests.support.running import scenario, step, work, working
from tests.support.spans import order_trace, span
from tests.support.traffic import assistant, jsonl, line, load, send_spans, user

PERSON, SECRET = "person-canary", "text-canary"


def leaks(database):
    return [row[:300] for row in database_dump(database).splitlines() if "canary" in row]


def test_after_erasing_a_person_a_dump_holds_neither_their_id_nor_their_text(api, build, database):
    store = api.post("/memory-stores", {"name": "notes"})
    api.post("/memory", {"store_id": store["id"], "kind": "fact", "text": SECRET, "subject_id": PERSON})
    turn = api.for_subject(PERSON).post("/responses", {"agent_id": build.agent()["id"], "input": SECRET})
    api.post(f"/responses/{turn['id']}/feedback", {"rating": "down", "comment": SECRET})
    api.post(f"/subjects/{PERSON}/tokens")
    load(api, line("a", user(SECRET), assistant(SECRET), subject_id=PERSON, note=SECRET), line("kept"))
    for item in order_trace(1, question=SECRET, **{"enduser.id": PERSON}):
        send_spans(api, [item])
    send_spans(api, [span(1, {"user.id": PERSON, "note": SECRET}, trace=2)])
    send_spans(api, order_trace(OWN_TRACE_PREFIX + "1" * 24, question=SECRET))
    waiting = jsonl(
        line("b", user(SECRET), subject_id=PERSON), f"{{broken {PERSON}".encode(), line("waiting")
    )
    upload_create(api.actor, "export.jsonl", [waiting])
    assert len(leaks(database)) > 10

    api.delete(f"/subjects/{PERSON}", expect=204)
    assert leaks(database) == []
    work()
    assert sorted(thread["external_id"] for thread in api.list("/threads")) == ["kept", "waiting"]
    assert api.list("/audit?action=subjects.erased")[0]["target_id"] == api.tenant_id


def test_the_steps_of_a_run_go_with_the_person_and_the_run_stays_without_naming_them(
    api, build, suites, database
):
    pattern = {"kind": "matches_pattern", "pattern": "text-[a-z]{6}", "max_match": 11}
    suite = suites.make(build.agent(lambda _: SECRET), scenario(step("Who am I?", pattern)))
    start = {"headers": {"Idempotency-Key": "once"}}
    started = api.for_subject(PERSON).post(f"/evaluations/{suite['id']}/runs", {}, **start)["data"][0]
    before = suites.finish(started)
    assert (before["subject_id"], len(api.for_subject(PERSON).list("/threads"))) == (PERSON, 1)

    api.delete(f"/subjects/{PERSON}")
    after = suites.read(started)
    assert (after["subject_id"], after["thread_ids"] or None) == (None, None)
    assert [after[name] for name in ("status", "score", "cost_eur")] == [
        before[n] for n in ("status", "score", "cost_eur")
    ]
    assert leaks(database) == []


def test_a_reviews_note_and_a_regraded_copy_go_too(api, admin, build, suites, database):
    judged = step("Who am I?", {"kind": "llm_judge", "expected": "It is polite"})
    suite = suites.make(build.agent(lambda _: SECRET), scenario(judged), judge_model=build.model())
    run = suites.finish(api.for_subject(PERSON).post(f"/evaluations/{suite['id']}/runs", {})["data"][0])
    where = {name: run["results"][0][name] for name in ("scenario_id", "step_id")}
    admin.post(f"{suites.path(run)}/reviews", {**where, "check": 0, "outcome": "failed", "note": SECRET})
    assert suites.finish(api.post(f"{suites.path(run)}/regrade"))["status"] == "passed"
    api.delete(f"/subjects/{PERSON}")
    assert suites.read(run)["results"][0]["checks"][0]["review"]["outcome"] == "failed"
    assert leaks(database) == []


def test_a_run_that_is_still_going_stops_and_saves_nothing_more_of_the_person(api, build, suites, database):
    erased = threading.Event()

    async def answer(body):
        while last_user_message(body) == "Second" and not erased.is_set():
            await asyncio.sleep(0.01)
        return SECRET

    suite = suites.make(build.agent(answer), scenario("First", "Second"))
    run = api.for_subject(PERSON, team=SECRET).post(f"/evaluations/{suite['id']}/runs", {})["data"][0]
    with working():
        eventually(lambda: api.list("/responses"))
        api.delete(f"/subjects/{PERSON}")
        erased.set()
    assert (suites.read(run)["status"], api.list("/threads"), leaks(database)) == ("cancelled", [], [])


def test_erasing_touches_nobody_else_and_needs_management(api, outsider):
    for client in (api, outsider):
        load(client, line("a", subject_id="a/1"), line("b", subject_id="a/2"))
    api.with_key(["threads", "traces", "ingest"]).delete("/subjects/a/1", expect=403)
    api.delete("/subjects/a/1")
    api.delete("/subjects/a/1", expect=204)
    assert ([t["subject_id"] for t in api.list("/threads")], len(outsider.list("/threads"))) == (["a/2"], 2)


def test_an_administrator_erases_a_person_in_the_console_after_confirming(api, admin):
    load(api, line(subject_id="u-1"))
    show(api.as_operator(Role.EDITOR), "people/erase", expect=403)
    assert 'value="u-1"' in show(admin, "people/erase?person=u-1")
    send(admin, "people/erase", expect=422, id="u-1")
    assert api.list("/threads")
    send(admin, "people/erase", id="u-1", understood="on")
    assert api.list("/threads") == []


def test_an_erased_answer_is_not_graded_again_as_a_failure(api, build, suites):
    missed = scenario(step("Hi", {"kind": "contains_text", "expected": "Bye"}))
    suite = suites.make(build.agent(), missed, scenario("Hi"))
    (run,) = api.for_subject(PERSON).post(f"/evaluations/{suite['id']}/runs", {})["data"]
    assert suites.finish(run)["status"] == "failed"
    api.delete(f"/subjects/{PERSON}", expect=204)
    again = suites.finish(api.post(f"{suites.path(run)}/regrade"))
    assert (again["status"], again["errored_steps"]) == ("errored", 2) and "deleted" in again["reason"]
