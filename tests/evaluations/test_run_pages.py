import itertools
import json
import re
import threading
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from evaluations.runs import run_page
from evaluations.runs.models import Run, StepResult
from tenants.operators.roles import Role
from tests.support.grids import DOWN, cells, held, poll_path, questions
from tests.support.instance import eventually
from tests.support.model_server import calls
from tests.support.pages import send, show
from tests.support.running import Suites, contains, scenario, step, work, working

POLITE = {"kind": "polite_tone"}


def test_the_grid_tells_passes_failures_errors_and_unchecked_steps_apart(admin, suites, obedient, answers):
    answers.update(wrong="no", down=DOWN)
    steps = [
        step("a", contains("ok")),
        step("wrong", contains("ok")),
        step("b"),
        step("c", contains("x", required=False)),
    ]
    run = suites.run(suites.make(obedient, scenario(*steps), scenario(step("down", contains("ok")))))
    page = show(admin, f"runs/{run['id']}")
    assert list(cells(page).values()) == ["Passed", "Failed", "Unchecked", "Warnings", "Errored"]
    assert "3 of 5 passed" in page and "1 errored" in page and "over 4 checks" in page
    assert poll_path(page) is None
    assert list(cells(show(admin, f"runs/{run['id']}?show=errored"))) == ["c1-0"]
    assert len(cells(show(admin, f"runs/{run['id']}?show=failed"))) == 4
    assert "No scenario matches" in show(admin, f"runs/{run['id']}?show=flaky")
    show(admin, f"runs/{run['id']}?show=nonsense", expect=422)


def test_repeats_show_pass_rates_flaky_steps_and_pass_k(admin, suites, obedient, answers):
    answers.update(q0=itertools.cycle(["ok", "no", "ok"]), q1="no")
    run = suites.run(suites.make(obedient, *questions(3)), repeats=3)
    page = show(admin, f"runs/{run['id']}")
    assert list(cells(page).values()) == [
        "Flaky · 2 of 3 passed",
        "Failed · 0 of 3 passed",
        "Passed · 3 of 3 passed",
    ]
    assert re.findall(r"pass\^(\d) <strong>(\d+)%", page) == [
        (k, f"{100 * p:.0f}") for k, p in run["pass_k"].items()
    ]
    assert list(cells(show(admin, f"runs/{run['id']}?show=flaky"))) == ["c0-0"]
    assert '">no</div>' in show(admin, f"runs/{run['id']}/steps/1/1"), "It opens at the repeat that failed"


def test_polling_sends_only_what_changed(admin, suites, obedient, answers):
    release = threading.Event()
    answers["q2"] = held(release, "no")
    run = suites.start(suites.make(obedient, *questions(3)))
    page = show(admin, f"runs/{run['id']}")
    filtered = show(admin, f"runs/{run['id']}?show=failed")
    assert set(cells(page).values()) == {"No result"}
    show(admin, poll_path(page), expect=204)
    with working():
        eventually(lambda: suites.read(run)["completed_steps"] == 2 and suites.read(run)["cost_eur"])
        first = show(admin, poll_path(page))
        release.set()
    assert cells(first) == {"c0-0": "Passed", "c1-0": "Passed"}
    last = show(admin, poll_path(first))
    assert (cells(last), poll_path(last)) == ({"c2-0": "Failed"}, None)
    assert "<table" not in first + last and "Export" in last
    assert "Question 2" in show(admin, poll_path(filtered)), "A filter gains the rows that come to match it"


def test_a_long_run_is_paged_and_a_poll_keeps_to_its_page(admin, suites, obedient, monkeypatch):
    monkeypatch.setattr(run_page, "PAGE", 2)
    run = suites.start(suites.make(obedient, *questions(3)))
    page = show(admin, f"runs/{run['id']}?page=9")
    work()
    assert cells(show(admin, poll_path(page))) == {"c2-0": "Passed"}


def test_a_long_wait_in_the_queue_is_visible(admin, suites, obedient):
    run = suites.start(suites.make(obedient, *questions(1)))
    page = show(admin, f"runs/{run['id']}")
    assert "Waiting for a worker" not in page
    Run.objects.update(created_at=timezone.now() - timedelta(minutes=5))
    assert "Waiting for a worker for 5 min" in show(admin, poll_path(page))
    assert "No worker is at work" in show(admin, f"runs/{run['id']}")
    assert "5 min" in show(admin, "runs")


@pytest.mark.parametrize("tracing", [True, False])
def test_a_step_shows_its_conversation_tool_calls_and_reasons(api, admin, build, suites, tracing):
    api.patch("/organisation", {"tracing_enabled": tracing})
    agent = build.agent(
        lambda body: calls(("look_up", {"order": "A-17"})) if len(body["messages"]) == 3 else "<b>Soon</b>",
        tools=[build.tool("look_up", lambda _: "found")],
    )
    run = suites.run(
        suites.make(agent, scenario("Hello there", step("Where is it?", contains("tomorrow")), "Bye"))
    )
    page = show(admin, f"runs/{run['id']}/steps/1/2")
    for text in ("Hello there", "Where is it?", "look_up", "A-17", "&lt;b&gt;Soon", "“tomorrow”"):
        assert text in page
    assert "Bye" not in page and "<b>Soon" not in page
    assert "no checks" in show(admin, f"runs/{run['id']}/steps/1/1")
    for missing in ("0/1", "2/1", "1/4"):
        show(admin, f"runs/{run['id']}/steps/{missing}", expect=404)


def test_an_expired_run_keeps_its_figures(admin, suites, obedient):
    run = suites.run(suites.make(obedient, *questions(2)))
    Run.objects.update(expired_at=timezone.now())
    page = show(admin, f"runs/{run['id']}")
    assert "The results have expired" in page and "2 of 2 passed" in page and not cells(page)


def test_cancel_retry_and_regrade_need_an_editor(api, admin, suites, obedient, answers):
    answers["q0"] = "no"
    suite, viewer = (
        suites.make(obedient, *questions(2), run_as_key_id=api.key_id),
        api.as_operator(Role.VIEWER),
    )
    run, queued = suites.run(suite), suites.start(suite)
    assert "Cancel run" not in show(viewer, f"runs/{queued['id']}")
    for path in (f"{queued['id']}/cancel", f"{run['id']}/retry", f"{run['id']}/regrade"):
        send(viewer, f"runs/{path}", expect=403)
    send(admin, f"runs/{queued['id']}/cancel")
    assert suites.read(queued)["status"] == "cancelled"
    send(admin, f"runs/{run['id']}/retry", expect=409)
    retry = api.get("/runs/" + send(admin, f"runs/{run['id']}/retry", failed=1).url.rpartition("/")[2])
    regrade = api.get("/runs/" + send(admin, f"runs/{run['id']}/regrade").url.rpartition("/")[2])
    assert (retry["retry_of"], retry["total_steps"], regrade["regrade_of"]) == (run["id"], 1, run["id"])


def test_starting_shows_the_cost_first_and_pins_what_was_chosen(api, admin, suites, obedient):
    api.patch(f"/agents/{obedient['id']}", {"instructions": "Be brief."})
    suite = suites.make(obedient, *questions(2), run_as_key_id=api.key_id)
    path = f"suites/{suite['id']}/runs/new"
    assert "A rough guess" in show(admin, path)
    assert 'aria-invalid="true"' in show(admin, f"{path}?repeats=21")
    chosen = {"agent_id": f"{obedient['id']}@1", "evaluation_version": suite["version"]}
    send(admin, path, expect=422, **chosen, repeats=0)
    assert not Run.objects.exists()
    run = api.get("/runs/" + send(admin, path, **chosen, repeats=3).url.rpartition("/")[2])
    assert (run["agent_version"], run["repeats"], run["total_steps"]) == (1, 3, 6)


def test_starting_says_at_once_that_the_suite_needs_a_key(admin, suites, obedient):
    suite = suites.make(obedient, *questions(1))
    assert "Choose a key in its settings" in show(admin, f"suites/{suite['id']}/runs/new")


def test_lists_filter_and_watch_only_unfinished_runs(admin, suites, obedient):
    suite, other = (suites.make(obedient, *questions(1)) for _ in range(2))
    assert "No runs yet" in show(admin, "runs")
    done, elsewhere, queued = suites.run(suite), suites.run(other), suites.start(suite)

    def listed(path):
        return re.findall(r'<tr id="(evr_\w+)"', show(admin, path))

    assert listed("runs") == [queued["id"], elsewhere["id"], done["id"]]
    assert listed(f"suites/{suite['id']}/runs?status=passed") == [done["id"]]
    assert re.findall(r"watch=(\w+)", show(admin, "runs")) == [queued["id"]]
    work()
    update = admin.client.get(
        f"/o/{admin.tenant_id}/runs?watch={queued['id']}", headers={"HX-Request": "true"}
    ).text
    assert "Passed" in update and "watch=" not in update and done["id"] not in update


def test_charts_show_only_regular_runs_that_came_to_a_verdict(admin, suites, obedient, answers):
    suite = suites.make(obedient, *questions(2))
    regular = [suites.run(suite), suites.run(suite, repeats=2)]
    suites.run(suite, scenarios=questions(1))
    answers["q0"] = DOWN
    suites.run(suite)
    page = show(admin, f"suites/{suite['id']}/overview")
    assert re.findall(r'runs/(evr_\w+)" tabindex', page) == [run["id"] for run in regular] * 3
    assert page.count("<td>€0.0003</td>") == 2, "Repeats do not make an agent look dearer"


def test_query_counts_do_not_depend_on_the_size_or_number_of_runs(
    api, admin, build, suites, obedient, answers
):
    answers["q0"] = "no"

    def counts(size):
        suite = suites.make(
            obedient, *questions(size, POLITE), judge_model=build.model(), run_as_key_id=api.key_id
        )
        run = [suites.run(suite, repeats=2) for _ in range(size)][-1]
        own = ["", "/changes", "/steps/1/1", "/compare"]
        paths = [f"runs/{run['id']}{end}" for end in own] + ["runs"]
        paths += [f"suites/{suite['id']}/{end}" for end in ("runs", "overview", "runs/new")]
        found = []
        for path in paths:
            with CaptureQueriesContext(connection) as queries:
                show(admin, path)
            found.append(len(queries))
        return found

    few = counts(2)
    assert few == counts(5) and max(few) <= 32, few


def test_a_state_follows_from_the_status_the_checks_and_their_reviews(suites, obedient):
    suites.run(suites.make(obedient, *questions(1)))

    def check(outcome, required=True, review=None):
        graded = {"kind": "polite_tone", "required": required, "outcome": outcome}
        return graded | ({"review": {"outcome": review}} if review else {})

    for status, checks, state in [
        ("failed", [], "failed"),
        ("failed", [check("failed", required=False)], "failed"),
        ("failed", [check("errored")], "errored"),
        ("failed", [check("errored"), check("failed")], "failed"),
        ("failed", [check("errored"), check("failed", review="passed")], "errored"),
        ("failed", [check("errored", review="passed")], "passed"),
        ("errored", [], "errored"),
        ("passed", [check("errored", required=False)], "warnings"),
        ("passed", [check("passed", review="failed")], "failed"),
        ("passed", [check("passed", required=False, review="failed")], "warnings"),
    ]:
        StepResult.objects.update(status=status, checks=checks)
        assert StepResult.objects.get().state == state, (status, checks)


def test_the_run_of_a_file_has_pages_though_it_has_no_suite(api, admin, obedient):
    content = json.dumps({"name": "Loose", "agents": [obedient["name"]], "scenarios": questions(1)})
    files = [{"name": "suite.json", "content": content}]
    first, second = (api.post("/runs", {"files": files})["data"][0]["id"] for _ in range(2))
    work()
    assert cells(show(admin, f"runs/{second}")) == {"c0-0": "Passed"}
    assert "A file" in show(admin, "runs") and "q0" in show(admin, f"runs/{second}/steps/1/1")
    assert "No step changed" in show(admin, f"runs/{second}/compare?baseline={first}")


def test_a_simulation_shows_all_its_turns_and_an_erased_persons_run_shows_none(api, admin, build, obedient):
    said = iter(["First wish", "Second wish"])
    user = build.model(script=lambda body: json.dumps({"done": False, "message": next(said)}))
    simulation = {"persona": "A buyer", "goal": "A refund", "max_turns": 2, "checks": [contains("ok")]}
    suites = Suites(api.for_subject("anna"))
    run = suites.run(suites.make(obedient, scenario("Hello", simulation=simulation), judge_model=user))
    page = show(admin, f"runs/{run['id']}/steps/1/2")
    assert "Simulated user" in page and "First wish" in page and "Second wish" in page
    api.delete("/subjects/anna")
    assert "wish" not in show(admin, f"runs/{run['id']}/steps/1/2")
    assert "anna" not in show(admin, f"runs/{run['id']}")


def test_another_organisation_finds_none_of_these_pages(outsider, suites, obedient):
    suite, stranger = suites.make(obedient, *questions(1)), outsider.as_operator()
    run = f"runs/{suites.run(suite)['id']}"
    pages = [f"{run}{end}" for end in ("", "/changes", "/steps/1/1", "/compare")]
    pages += [f"suites/{suite['id']}/{end}" for end in ("runs", "runs/new", "overview", "schedules")]
    for path in pages:
        show(stranger, path, expect=404)
    for action in ("cancel", "retry", "regrade", f"results/{StepResult.objects.get().id}/checks/0"):
        send(stranger, f"{run}/{action}", expect=404)
    assert "No runs yet" in show(stranger, "runs")


def test_a_run_that_was_cut_short_has_no_pass_k(api, admin, suites, obedient, answers):
    answers["slow"] = held(release := threading.Event(), "no")
    run = suites.start(suites.make(obedient, scenario("Hi", step("slow", contains("ok")))), repeats=2)
    with working():
        eventually(lambda: suites.read(run)["completed_steps"] == 2)
        api.post(f"{suites.path(run)}/cancel")
        release.set()
    assert suites.read(run)["pass_k"] == {}
    assert "pass^" not in show(admin, f"runs/{run['id']}")
