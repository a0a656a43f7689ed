import itertools

import pytest
from django.utils import timezone

from evaluations.runs.models import Run
from tests.support.grids import DOWN, questions


def compare(api, baseline, candidate, query="", **options):
    path = f"/evaluations/{baseline['evaluation_id']}/compare"
    return api.get(f"{path}?baseline={baseline['id']}&candidate={candidate['id']}{query}", **options)


def changes(comparison):
    return [each["change"] for each in comparison["steps"]]


def test_results_of_earlier_runs_stay_tied_to_a_step_by_its_id(api, suites, obedient, answers):
    answers["q1"] = "no"
    suite = suites.make(obedient, *questions(5))
    baseline = suites.run(suite)
    kept = [{name: each[name] for name in ("id", "title", "steps")} for each in suite["scenarios"][:4]]
    kept[3]["steps"][0]["input"] = "Another question"
    api.post(
        f"/evaluations/{suite['id']}/versions", {"agents": suite["agents"], "scenarios": kept + questions(1)}
    )
    answers.update(q0="no", q1="ok")
    found = compare(api, baseline, suites.run(suite))
    assert changes(found) == ["regressed", "improved", "same", "edited", "added", "removed"]
    assert (found["regressed"], found["improved"], found["baseline"]["id"]) == (1, 1, baseline["id"])
    assert (found["difference"]["score"], found["difference"]["steps"]) == (0, 3)


def test_five_passing_scenarios_cannot_tell_and_say_what_would(api, suites, obedient):
    suite = suites.make(obedient, *questions(5))
    runs = suites.run(suite), suites.run(suite)
    found = compare(api, *runs)
    assert (found["verdict"], found["advice"]["action"]) == ("cannot_tell", "more_scenarios")
    assert "29" in found["advice"]["message"]
    assert compare(api, *runs, "&margin=0.5")["verdict"] == "no_worse"
    assert compare(api, *runs, "&margin=0", expect=422)["errors"][0]["field"] == "margin"


def test_32_scenarios_give_each_verdict(api, suites, obedient, answers):
    suite = suites.make(obedient, *questions(32))
    good, again = suites.run(suite), suites.run(suite)
    answers.update({f"q{n}": "no" for n in range(8)})
    bad = suites.run(suite)
    assert compare(api, good, again)["verdict"] == "no_worse"
    assert compare(api, bad, good)["verdict"] == "better"
    found = compare(api, good, bad)
    assert (found["verdict"], found["advice"], found["difference"]["score"]) == ("worse", None, -0.25)
    assert found["difference"]["p_value"] == 2 / 2**8


def test_errored_steps_say_nothing_about_the_agent_and_a_retry_fills_the_gaps(api, suites, obedient, answers):
    suite = suites.make(obedient, *questions(32))
    baseline = suites.run(suite)
    answers.update(q0=DOWN, q1=DOWN)
    candidate = suites.run(suite)
    found = compare(api, baseline, candidate)
    assert (found["verdict"], found["advice"]["action"]) == ("cannot_tell", "retry")
    assert (found["regressed"], found["unknown"], found["difference"]["score"]) == (0, 2, 0)
    answers.clear()
    retry = suites.finish(api.post(f"{suites.path(candidate)}/retry", {}))
    found = compare(api, baseline, retry)
    assert (found["verdict"], changes(found)) == ("no_worse", ["same"] * 32)


def test_a_retry_gives_a_failure_no_second_chance(api, suites, obedient, answers):
    suite = suites.make(obedient, *questions(2))
    baseline = suites.run(suite)
    answers["q0"] = "no"
    candidate = suites.run(suite)
    answers.clear()
    retry = suites.finish(api.post(f"{suites.path(candidate)}/retry", {"include_failed": True}))
    assert changes(compare(api, baseline, retry)) == ["regressed", "same"]


def test_a_judge_that_errored_is_no_regression(api, build, suites, obedient, server):
    judge = build.model()
    suite = suites.make(obedient, *questions(8, {"kind": "polite_tone"}), judge_model=judge)
    baseline = suites.run(suite)
    server.script(judge, lambda body: "Nonsense")
    found = compare(api, baseline, suites.run(suite))
    assert (found["verdict"], found["unknown"], found["difference"]["score"]) == ("cannot_tell", 8, None)


def test_with_repeats_a_step_passes_when_most_repeats_do(api, suites, obedient, answers):
    suite = suites.make(obedient, *questions(2))
    baseline = suites.run(suite, repeats=3)
    answers.update(q0=itertools.cycle(["ok", "ok", "no"]), q1=itertools.cycle(["ok", "no", "no"]))
    found = compare(api, baseline, suites.run(suite, repeats=3))
    assert changes(found) == ["same", "regressed"]
    assert found["difference"]["score"] == pytest.approx(-0.5)


def test_a_comparison_of_expired_runs_gives_the_totals_but_no_steps(api, suites, obedient):
    suite = suites.make(obedient, *questions(2))
    baseline, candidate = suites.run(suite), suites.run(suite)
    Run.objects.filter(pk=baseline["id"]).update(expired_at=timezone.now())
    found = compare(api, baseline, candidate)
    assert (found["steps"], found["verdict"], found["baseline"]["score"]) == ([], "cannot_tell", 1)


def test_only_finished_runs_of_this_suite_compare(api, outsider, suites, obedient):
    suite = suites.make(obedient, *questions(1))
    run, other = suites.run(suite), suites.run(suites.make(obedient, *questions(1)))
    compare(api, run, other, expect=404)
    compare(outsider, run, run, expect=404)
    compare(api, run, suites.start(suite), expect=409)
    assert api.invalid("GET", f"/evaluations/{suite['id']}/compare") == ["baseline", "candidate"]
