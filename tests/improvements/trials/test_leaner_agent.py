"""When a leaner agent is tried, and what becomes of the trial."""

import asyncio

import pytest
from django.db.models import Sum

from improvements.trials.models import Trial
from tenants.usage.models import UsageLine
from tests.support.model_server import echo, last_user_message, raw
from tests.support.planting import apply
from tests.support.running import scenario, step, work
from tests.support.trying import CHEAP, JUDGED, NO_TRIM, metered, questions

pytestmark = pytest.mark.usefixtures("leaner")


def proposed(lab):
    assert lab.counts()["queued"] == 1
    assert lab.counts() == {"proposed": 1}
    [proposal] = lab.analyses.proposals()
    return proposal


def booked(run_id):
    return float(UsageLine.objects.filter(job_id=run_id).aggregate(eur=Sum("cost_eur"))["eur"])


def test_proposed_with_a_saving_that_matches_the_usage_lines_and_applying_publishes_that_draft(
    api, admin, lab
):
    agent = lab.heavy()
    proposal = proposed(lab)
    figures, at = proposal["figures"], f"/agents/{agent['id']}"
    before, after = (booked(figures[side]["run_id"]) for side in ("baseline", "candidate"))
    assert (proposal["kind"], proposal["change"]) == ("agent_trimmed", {"remove_tools": agent["tools"]})
    assert (figures["baseline"]["cost_eur"], figures["candidate"]["cost_eur"]) == (before, after)
    assert figures["monthly_saving_eur"] == pytest.approx((before - after) / 5 * 2) and after < before
    assert (figures["turns_per_month"], figures["scenarios"], figures["draft_version"]) == (2, 5, 2)
    assert figures["candidate"].keys() >= {"run_id", "score", "mean_score", "cost_eur", "mean_latency_ms"}
    assert figures["trial_id"].startswith("trl_") and "5 scenarios" in figures["cannot_show"]
    assert api.get(f"/improvements/proposals/{proposal['id']}")["evidence"] == []
    assert api.get(at)["tools"] == agent["tools"]

    assert apply(api, proposal)["applied_ref"] == {
        "kind": "agent",
        "id": agent["id"],
        "version": 2,
        "draft": False,
    }
    assert (api.get(at)["version"], api.get(at)["tools"]) == (2, [])
    assert lab.build.say(agent, "hello")["agent_version"] == 2
    assert lab.counts() == NO_TRIM


def test_a_draft_that_someone_discarded_is_written_again_and_published(api, admin, lab):
    agent = lab.heavy()
    proposal = proposed(lab)
    admin.delete(f"/agents/{agent['id']}/versions/2")
    assert apply(api, proposal)["applied_ref"]["version"] == 3
    assert api.get(f"/agents/{agent['id']}")["tools"] == []


def test_the_proposal_stands_until_the_agent_moves_on_and_can_only_be_proposed(api, lab):
    agent = lab.heavy()
    proposal = proposed(lab)
    assert lab.counts() == {}
    assert [each["id"] for each in lab.analyses.proposals()] == [proposal["id"]]
    assert api.invalid("PATCH", "/improvements/settings", {"apply_level": {"agent_trimmed": "publish"}})
    api.patch(f"/agents/{agent['id']}", {"instructions": "New."})
    apply(api, proposal, expect=409)
    assert lab.counts() == {"queued": 1, "resolved": 1}


def test_not_better_when_a_cheaper_model_fails_one_step_and_tried_once_per_version(api, admin, build, lab):
    build.model(
        "cheap", metered(lambda b: "No." if last_user_message(b) == "question 3" else echo(b)), **CHEAP
    )
    agent = lab.agent()
    lab.counts()
    assert lab.counts() == {"not_better": 1}
    assert lab.counts() == {} and lab.analyses.proposals("") == []
    admin.get(f"/agents/{agent['id']}/versions/2", expect=404)
    api.patch(f"/agents/{agent['id']}", {"purpose": "Support"})
    assert lab.counts() == NO_TRIM


def test_not_better_when_a_gain_elsewhere_hides_a_lost_step(build, lab):
    def missing(*numbers):
        return metered(lambda body: "No." if last_user_message(body)[-1] in numbers else echo(body))

    build.model("cheap", missing("3"), **CHEAP)
    lab.agent(missing("1", "2"))
    lab.counts()
    assert lab.counts() == {"not_better": 1}


def slow_with_tools(with_them, without):
    async def script(body):
        await asyncio.sleep(with_them if body.get("tools") else without)
        return echo(body)

    return script


def test_not_better_when_it_is_neither_cheaper_nor_faster(lab):
    lab.heavy(script=slow_with_tools(0, 0.5))
    lab.counts()
    assert lab.counts() == {"not_better": 1}


def test_proposed_for_latency_alone(lab):
    lab.heavy(script=slow_with_tools(0.5, 0))
    proposal = proposed(lab)
    assert "faster" in proposal["title"] and proposal["figures"]["monthly_saving_eur"] == 0


def test_running_holds_the_agent_to_one_trial_at_a_time(api, lab):
    agent = lab.heavy()
    assert lab.queue_only()["queued"] == 1
    api.patch(f"/agents/{agent['id']}", {"purpose": "Support"})
    later = lab.queue_only()
    assert later["running"] == 1 and "queued" not in later


def test_target_changed(api, lab):
    agent = lab.heavy()
    lab.counts()
    api.patch(f"/agents/{agent['id']}", {"purpose": "Support"})
    assert lab.counts() == {"target_changed": 1, "queued": 1}
    assert lab.analyses.proposals("") == []


def test_agent_deleted(api, lab):
    agent = lab.heavy()
    lab.counts()
    api.delete(f"/agents/{agent['id']}")
    assert lab.counts() == {"agent_deleted": 1}


def test_run_failed_when_the_judge_breaks_on_both_sides(build, server, lab):
    lab.heavy(scenarios=questions(5, JUDGED), suite={"judge_model": build.model("judge")})
    server.script("judge", lambda _: raw(400, {"error": {"message": "No."}}))
    lab.counts()
    assert lab.counts() == {"run_failed": 1}


def test_run_failed_when_the_suite_is_deleted_meanwhile(api, lab):
    lab.heavy()
    lab.queue_only()
    api.delete(f"/evaluations/{lab.suite['id']}")
    assert lab.counts() == {"run_failed": 1}


def test_trial_limit_is_three_an_analysis(lab):
    for _ in range(4):
        lab.heavy()
    assert lab.counts() == {"queued": 3, "trial_limit": 1}
    assert lab.counts() == {"proposed": 3, "queued": 1}


def test_a_suite_needs_five_scenarios_that_check_something(lab):
    lab.heavy(scenarios=[*questions(4), scenario(step("Any answer will do"))])
    assert lab.counts() == {}


@pytest.mark.parametrize(
    ("count", "settings"),
    [
        ("window_too_short", {"window_days": 6}),
        ("too_few_turns", {"min_turns": 2}),
        ("no_trial_key", {"trial_key_id": None}),
    ],
)
def test_settings_that_start_no_trial(lab, count, settings):
    lab.heavy()
    lab.analyses.configure(**settings)
    assert lab.counts() == {count: 1}


def test_there_is_no_route_to_read_a_trial(api, lab):
    lab.heavy()
    lab.queue_only()
    work()
    api.get(f"/improvements/trials/{Trial.objects.get().id}", expect=404)
