import pytest

from evaluations.runs.models import Run
from tests.support.grids import questions

POLITE = {"kind": "polite_tone"}


def estimate(api, suite, **body):
    [found] = api.post(f"/evaluations/{suite['id']}/runs/estimate", body)["data"]
    return found


def test_an_estimate_starts_nothing_and_grows_with_repeats(api, build, suites, obedient, server):
    suite = suites.make(obedient, *questions(2, POLITE), judge_model=build.model())
    once, thrice = estimate(api, suite), estimate(api, suite, repeats=3)
    assert 0 < once["judge_cost_eur"] < once["cost_eur"] == pytest.approx(thrice["cost_eur"] / 3)
    assert (thrice["total_steps"], thrice["based_on"], Run.objects.count(), server.requests) == (
        6,
        None,
        0,
        [],
    )


def test_the_last_whole_run_corrects_the_guess(api, build, suites, obedient):
    suite = suites.make(obedient, *questions(2, POLITE), judge_model=build.model())
    earlier, found = suites.run(suite), estimate(api, suite, repeats=2)
    assert found["based_on"] == earlier["id"]
    assert found["cost_eur"] == pytest.approx(suites.run(suite, repeats=2)["cost_eur"])


def test_an_unknown_cost_is_not_zero(api, build, suites, obedient):
    unpriced = build.agent(model=build.model("unpriced", input_price_eur=None, output_price_eur=None))
    for agent, checks, reason in (
        (unpriced, [], "unpriced has no price"),
        (obedient, [POLITE], "no judge model"),
    ):
        found = estimate(api, suites.make(agent, *questions(1, *checks)))
        assert found["cost_eur"] is None and reason in found["reason"]


def test_an_estimate_is_refused_where_the_run_would_be(api, admin, suites, obedient):
    api.post(f"/evaluations/{suites.make(obedient)['id']}/runs/estimate", {}, expect=409)
    path = f"/evaluations/{suites.make(obedient, *questions(1))['id']}/runs/estimate"
    admin.post(path, {}, expect=409)
    assert api.invalid("POST", path, {"agent_version": 9}) == ["agent_version"]
