from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluations.comparisons import statistics
from evaluations.comparisons.statistics import Pair, interval, verdict
from evaluations.comparisons.tails import below_zero, sign_flip
from evaluations.reviews.kappa import agreement
from evaluations.runs.repeats import summarise
from tests.benchmarks.verdicts import DROP, LOSS, SAME, SIZES, share

seeded = settings(derandomize=True, deadline=None, max_examples=60)
pair = st.integers(1, 32).flatmap(lambda n: st.builds(Pair, st.just(n), st.just(0) | st.integers(-n, n)))
suites = st.lists(pair, min_size=1, max_size=50)


@pytest.mark.parametrize("scenarios", SIZES)
@pytest.mark.parametrize("world", ["correlation 0.2", "correlation 0.8", "1 to 8 steps"])
def test_the_same_flaky_agent_is_rarely_called_better_or_worse(world, scenarios):
    assert share(SAME[world], scenarios, ["better", "worse"], 1000) <= 0.05


@pytest.mark.parametrize("scenarios", SIZES)
@pytest.mark.parametrize("world", ["correlation 0.2", "correlation 0.8", "a tenth of scenarios break whole"])
def test_a_loss_of_ten_points_is_rarely_called_no_worse(world, scenarios):
    assert share(LOSS[world], scenarios, ["no_worse"], 1000) <= 0.05


def test_a_drop_from_90_to_70_is_found_on_32_scenarios():
    assert share(DROP, 32, ["worse"], 1000) >= 0.9


def test_five_steady_scenarios_prove_nothing_and_32_do():
    assert verdict([Pair(8, 0)] * 5) == "cannot_tell"
    assert statistics.scenarios_to_settle([Pair(8, 0)] * 5, 0.1) == 29
    assert verdict([Pair(8, 0)] * 32) == "no_worse"
    assert verdict([Pair(1 + n % 8, 0) for n in range(32)]) == "no_worse"


def test_five_scenarios_that_all_break_are_worse_and_one_long_one_is_not_proof():
    assert verdict([Pair(8, -8)] * 5) == "worse"
    assert verdict([Pair(32, -32)]) == "cannot_tell"
    assert verdict([]) == "cannot_tell"


def test_repeats_are_advised_only_where_they_could_settle_it():
    assert statistics.repeats_to_settle([Pair(8, 3), Pair(8, -3)] * 20, 0.1, 1) in (3, 5)
    assert statistics.repeats_to_settle([Pair(8, 3), Pair(8, -3)] * 2, 0.1, 1) is None


@seeded
@given(suites, st.sampled_from([0.02, 0.1, 0.3]))
def test_the_verdict_the_interval_and_the_p_value_agree(pairs, margin):
    (low, high), said = interval(pairs), verdict(pairs, margin)
    assert -1 <= low <= statistics.difference(pairs) <= high <= 1
    assert (said == "better", said == "worse") == (low >= 0, high <= 0)
    assert (said in ("better", "worse")) == (statistics.p_value(pairs) <= 0.05)
    if said in ("no_worse", "cannot_tell"):
        assert (said == "no_worse") == (low > -margin)


@seeded
@given(suites)
def test_swapping_the_runs_mirrors_the_interval(pairs):
    low, high = interval([Pair(steps, -gain) for steps, gain in reversed(pairs)])
    assert interval(pairs) == pytest.approx((-high, -low), abs=1e-5)


@seeded
@given(st.lists(st.integers(-6, 6), max_size=9))
def test_the_sign_flip_test_equals_trying_every_sign(changes):
    totals = [abs(sum(signed)) for signed in product(*((change, -change) for change in changes))]
    assert sign_flip(changes) == pytest.approx(sum(t >= abs(sum(changes)) for t in totals) / len(totals))


def test_the_sign_flip_test_of_a_large_suite_is_near_the_binomial():
    assert sign_flip([1] * 115 + [-1] * 85) == pytest.approx(0.04004, abs=0.001)


@seeded
@given(*[st.lists(st.floats(0.05, 8), min_size=1, max_size=12)] * 2)
def test_the_saddlepoint_is_near_the_exact_race_of_two_sums_of_exponentials(gains, losses):
    wins = [1.0] * len(losses)
    for gain in gains:
        later = 0.0
        for index, loss in enumerate(losses):
            later = wins[index] = (loss * wins[index] + gain * later) / (gain + loss)
    approximate = below_zero([(gain, 1) for gain in gains] + [(-loss, 1) for loss in losses])
    assert approximate == pytest.approx(wins[-1], rel=0.15)


def results(**scenarios):
    names = {"p": "passed", "f": "failed", "e": "errored"}
    return [
        {"scenario_id": scenario, "step_id": f"s{step}", "repeat": repeat, "state": names[letter]}
        for scenario, plays in scenarios.items()
        for repeat, play in enumerate(plays.split())
        for step, letter in enumerate(play)
    ]


def test_pass_k_is_the_chance_that_k_plays_of_a_scenario_all_pass():
    summary = summarise(results(a="pp pp pf pp", b="p p p p"), whole=True)
    assert summary["pass_k"] == {"1": 0.875, "2": 0.75, "3": 0.625, "4": 0.5}
    assert summary["flaky"] == [{"scenario_id": "a", "step_id": "s1"}]
    assert [step["pass_rate"] for step in summary["steps"]] == [1, 0.75, 1]


def test_an_error_is_no_pass_and_makes_nothing_flaky():
    summary = summarise(results(a="p e"), whole=True)
    assert (summary["flaky"], summary["pass_k"]) == ([], {"1": 0.5, "2": 0})


def test_kappa_corrects_agreement_for_chance():
    counts = {(True, True): 20, (True, False): 5, (False, True): 10, (False, False): 15}
    assert agreement(counts) == pytest.approx((0.7, 0.4))
    assert agreement({(True, True): 9}) == (1, None)
