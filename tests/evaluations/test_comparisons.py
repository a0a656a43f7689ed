import itertools
import re

import pytest
from django.utils import timezone

from evaluations.runs.models import Run
from tests.support.grids import DOWN, questions
from tests.support.pages import show
from tests.support.running import Suites, contains, scenario, step


def compare(api, baseline, candidate, query="", **options):
    path = f"/evaluations/{baseline['evaluation_id']}/compare"
    return api.get(f"{path}?baseline={baseline['id']}&candidate={candidate['id']}{query}", **options)


def changes(comparison):
    return [each["change"] for each in comparison["steps"]]


def test_results_of_earlier_runs_stay_tied_to_a_step_by_its_id(api, suites, obedient, answers):
    answers["q1"] = "no"
    suite = suites.make(obedient, *questions(5))
    baseline = suites.run(suite)
    kept = suite["scenarios"][:4]
    kept[3]["steps"][0]["input"] = "Another question"
    api.post(
        f"/evaluations/{suite['id']}/versions", {"agents": suite["agents"], "scenarios": kept + questions(1)}
    )
    answers.update(q0="no", q1="ok")
    found = compare(api, baseline, suites.run(suite))
    assert changes(found) == ["regressed", "improved", "same", "edited", "added", "removed"]
    assert (found["regressed"], found["improved"], found["baseline"]["id"]) == (1, 1, baseline["id"])
    assert (found["difference"]["score"], found["difference"]["steps"]) == (0, 3)


def test_a_step_whose_conversation_went_another_way_is_no_evidence(api, suites, obedient, answers):
    suite = suites.make(obedient, *[scenario("Hi", "Order 7", step("Where is it?", contains("ok")))] * 8)
    baseline = suites.run(suite)
    for each in suite["scenarios"]:
        each["steps"][1]["input"] = "Order 8"
    answers["Where is it?"] = "There is no such order"
    found = compare(api, baseline, suites.run(suite, scenarios=suite["scenarios"]))
    assert changes(found) == ["same", "edited", "regressed"] * 8
    assert (found["verdict"], found["difference"]["steps"]) == ("cannot_tell", 8)


def test_a_simulation_whose_user_another_model_played_is_edited(api, build, suites, obedient):
    simulation = {"persona": "A customer", "goal": "A refund", "max_turns": 1, "checks": [contains("ok")]}
    suite = suites.make(obedient, scenario("Hi", simulation=simulation), judge_model=build.model())
    baseline = suites.run(suite)
    api.patch(f"/evaluations/{suite['id']}", {"judge_model": build.model()})
    assert changes(compare(api, baseline, suites.run(suite))) == ["same", "edited"]


def test_five_passing_scenarios_cannot_tell_and_say_what_would(api, suites, obedient):
    suite = suites.make(obedient, *questions(5))
    runs = suites.run(suite), suites.run(suite)
    found = compare(api, *runs)
    assert (found["verdict"], found["advice"]["action"]) == ("cannot_tell", "more_scenarios")
    assert "29" in found["advice"]["message"]
    assert compare(api, *runs, "&margin=0.5")["verdict"] == "no_worse"
    assert compare(api, *runs, "&margin=0", expect=422)["errors"][0]["field"] == "margin"


def test_scenarios_that_any_answer_passes_rule_out_no_loss(api, suites, obedient, answers):
    bare = [scenario("Hi"), scenario(step("Hi", contains("ok", required=False)))] * 15
    suite = suites.make(obedient, *questions(1), *bare)
    baseline = suites.run(suite)
    answers.update(Hi="Nonsense")
    found = compare(api, baseline, suites.run(suite))
    assert (found["verdict"], found["advice"]["action"]) == ("cannot_tell", "more_checks")
    assert "30 of these 31" in found["advice"]["message"]


def test_unchecked_steps_do_not_thin_out_a_loss_nor_stand_in_the_way(api, suites, obedient, answers):
    suite = suites.make(obedient, *[scenario("Hi", "Well", step(f"q{n}", contains("ok"))) for n in range(32)])
    baseline = suites.run(suite)
    assert compare(api, baseline, suites.run(suite))["verdict"] == "no_worse"
    answers.update(q0="no")
    found = compare(api, baseline, suites.run(suite), "&margin=0.12")
    assert found["difference"]["ci95"][0] > -0.12
    assert (found["verdict"], found["advice"]["action"]) == ("cannot_tell", "more_scenarios")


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


def test_the_page_gives_the_verdict_in_words_then_regressions_first(admin, suites, obedient, answers):
    suite = suites.make(obedient, *questions(4))
    answers.update(q0="no", q3="It is ok <i>today</i>")
    baseline = suites.run(suite)
    answers.update(q0="ok", q1=DOWN, q3="It is late <i>today</i>")
    candidate = suites.run(suite)
    page = show(admin, f"runs/{candidate['id']}/compare")
    assert "These runs cannot tell" in page and "Retry them" in page and 'class="span"' in page
    assert re.findall(r">Question (\d)<", page) == ["3", "0", "1"]
    assert "It is <del>ok </del>&lt;i&gt;" in page and "It is <ins>late </ins>&lt;i&gt;" in page
    assert re.findall(r">Question (\d)<", show(admin, f"runs/{candidate['id']}/compare?show=same")) == ["2"]
    assert "Choose a baseline" in show(admin, f"runs/{baseline['id']}/compare")


def test_the_page_shows_a_pass_rate_that_moved_by_a_play_that_failed(admin, suites, obedient, answers):
    suite = suites.make(obedient, *questions(1))
    suites.run(suite, repeats=3)
    answers["q0"] = itertools.cycle(["ok", "ok", "no"])
    page = show(admin, f"runs/{suites.run(suite, repeats=3)['id']}/compare")
    assert "Pass rate moved" in page and "2 of 3 passed" in page and "<ins>no</ins>" in page


def test_of_two_ticked_runs_the_older_is_the_baseline(admin, suites, obedient):
    suite = suites.make(obedient, *questions(1))
    older, newer = suites.run(suite)["id"], suites.run(suite)["id"]
    response = admin.client.get(f"/o/{admin.tenant_id}/comparison?run={newer}&run={older}")
    assert response.url.endswith(f"runs/{newer}/compare?baseline={older}")
    assert "no sure difference" in show(admin, f"runs/{newer}/compare?baseline={older}")
    assert "loss of 99 points or more is ruled out" in show(admin, f"runs/{newer}/compare?points=99")
    Run.objects.filter(pk=older).update(expired_at=timezone.now())
    assert "Only the totals" in show(admin, f"runs/{newer}/compare?baseline={older}")


def test_a_run_that_only_missed_its_judge_or_worked_for_a_person_is_no_default_baseline(
    api, admin, build, suites, obedient, server
):
    judge = build.model()
    suite = suites.make(obedient, *questions(1, {"kind": "polite_tone"}), judge_model=judge)
    good = suites.run(suite)
    suites.finish(Suites(api.for_subject("anna")).start(suite))
    server.script(judge, lambda body: DOWN)
    undecided = suites.run(suite)
    assert f'value="{good["id"]}" selected' in show(admin, f"runs/{suites.run(suite)['id']}/compare")
    assert undecided["id"] not in show(admin, f"suites/{suite['id']}/overview")
