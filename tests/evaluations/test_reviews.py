import json

import pytest

from evaluations.runs.models import StepResult
from tenants.operators.roles import Role
from tests.support.grids import cells, questions
from tests.support.pages import send, show
from tests.support.running import Suites

POLITE = {"kind": "polite_tone"}


@pytest.fixture
def run(build, suites, obedient):
    """The judge fails the first of four answers, and errors on the last."""

    def judge(body):
        asked = json.dumps(body["messages"])
        return "Nonsense" if "q3" in asked else json.dumps({"score": int("q0" not in asked), "reason": "So."})

    return suites.run(suites.make(obedient, *questions(4, POLITE), judge_model=build.model("judge", judge)))


def review(run, place, outcome, note="It reads that way.", **fields):
    result = run["results"][place]
    where = {name: result[name] for name in ("scenario_id", "step_id")}
    return f"/evaluations/{run['evaluation_id']}/runs/{run['id']}/reviews", {
        **where,
        "check": 1,
        "outcome": outcome,
        "note": note,
        **fields,
    }


def test_an_overruled_run_shows_both_outcomes_and_both_scores(admin, suites, run):
    assert run["reviewed_score"] is None
    admin.post(*review(run, 0, "passed"))
    admin.post(*review(run, 0, "passed", "Said twice, counted once."))
    after = suites.read(run)
    check = after["results"][0]["checks"][1]
    assert (check["outcome"], check["review"]["outcome"]) == ("failed", "passed")
    assert (after["score"], after["reviewed_score"], after["steps"][0]["pass_rate"]) == (0.5, 0.75, 1)
    page = show(admin, f"runs/{run['id']}")
    assert cells(page)["c0-0"] == "Passed · Overruled" and "75% after review" in page
    assert "Said twice, counted once." in show(admin, f"runs/{run['id']}/steps/1/1")
    admin.post(*review(run, 0, "failed", ""))
    assert suites.read(run)["reviewed_score"] == 0.5
    assert cells(show(admin, f"runs/{run['id']}"))["c0-0"] == "Failed"


def changes(api, baseline, candidate):
    found = api.get(f"/runs/{candidate['id']}/compare?baseline={baseline['id']}")
    return [step["change"] for step in found["steps"]]


def test_a_comparison_counts_the_operators_outcome(api, admin, suites, run, answers):
    answers["q1"] = "ok, whatever"
    again = suites.run({"id": run["evaluation_id"]})
    admin.post(*review(again, 1, "failed"))
    assert changes(api, run, again) == ["same", "regressed", "same", "unknown"]


def test_in_a_comparison_an_overruling_holds_for_the_same_answer_in_both_runs(api, admin, suites, run):
    again = suites.run({"id": run["evaluation_id"]}, repeats=3)
    admin.post(*review(run, 0, "passed"))
    admin.post(*review(run, 1, "failed"))
    assert changes(api, run, again) == changes(api, again, run) == ["same", "same", "same", "unknown"]
    admin.post(*review(again, 0, "failed", "", repeat=1))
    admin.post(*review(again, 0, "failed", "", repeat=2))
    assert changes(api, run, again)[0] == "regressed"


def test_a_key_sees_no_agreement_from_the_run_of_a_draft(api, admin, build, suites, obedient):
    suite = suites.make(obedient, *questions(1, POLITE), run_as_key_id=api.key_id)
    path = f"/evaluations/{suite['id']}"
    admin.patch(path, {"judge_model": build.model("unannounced")})
    admin.post(*review(Suites(admin).run(suite, evaluation_version=suite["version"] + 1), 0, "passed"))
    assert [each["judge_model"] for each in admin.list(f"{path}/agreement")] == ["unannounced"]
    assert api.list(f"{path}/agreement") == []


def test_agreement_leaves_out_checks_on_which_the_judge_gave_no_opinion(api, admin, run):
    for place, outcome in enumerate(["failed", "passed", "failed", "passed"]):
        admin.post(*review(run, place, outcome))
    [found] = api.get(f"/evaluations/{run['evaluation_id']}/agreement")["data"]
    assert (found["judge_model"], found["reviews"]) == ("judge", 3)
    assert (found["rate"], found["kappa"]) == pytest.approx((2 / 3, 0.4))
    page = show(admin, f"suites/{run['evaluation_id']}/overview")
    assert "67%" in page and "0.40" in page


def test_only_a_reviewer_overrules_only_a_judged_check_and_with_a_note(api, admin, suites, run):
    api.post(*review(run, 0, "passed"), expect=403)
    api.as_operator(Role.VIEWER).post(*review(run, 0, "passed"), expect=403)
    assert admin.invalid("POST", *review(run, 0, "passed", " ")) == ["note"]
    for field, value in (("check", 0), ("check", 2), ("step_id", "evt_other")):
        assert admin.invalid("POST", *review(run, 0, "passed", **{field: value})) == [field]
    queued = suites.start({"id": run["evaluation_id"]})
    admin.post(*review(run | queued, 0, "passed"), expect=409)
    api.as_operator(Role.REVIEWER).post(*review(run, 0, "passed"))


def test_the_console_asks_for_a_note_beside_the_field(admin, suites, run):
    path = f"runs/{run['id']}/results/{StepResult.objects.get(place=0).id}/checks/1"
    assert "Say why you overrule" in send(admin, path, expect=422, outcome="passed").text
    send(admin, path, outcome="passed", note="Curt,\r\nbut polite.")
    assert suites.read(run)["results"][0]["checks"][1]["review"]["note"] == "Curt,\nbut polite."
