"""Starting analyses, how they end, and what they cost and leave behind."""

import json
from datetime import datetime, timedelta

import pytest
from django.utils import timezone

from improvements.analyses.analyst import Question, Said
from improvements.analyses.models import Analysis
from improvements.analyses.runner import analyses_work
from improvements.settings.models import ImprovementSettings
from tenants.work import tick
from tests.support.clients import at_once
from tests.support.model_server import raw
from tests.support.planting import CHECK, apply, decide
from tests.support.running import work

ANALYSES = "/improvements/analyses"
LAST = "unused_skill"
PAST = timezone.now() - timedelta(days=3)


class Opinion(Said):
    text: str


class Killed(BaseException):
    """Nothing in a worker catches it, as nothing catches a kill."""


def asking(desk, times=1, reply='{"text": "fine"}'):
    def detect(window):
        window.ask_all([Question("Give an opinion.", {"said": "Mail jan@example.com"}, Opinion)] * times)
        return []

    desk.analyses.model(lambda body: reply)
    desk.detect(CHECK, detect)


def test_starting_one_answers_202_queued_and_manual(api, analyses):
    analyses.configure()
    started = api.post(ANALYSES, expect=202)
    assert (started["status"], started["trigger"], started["checks"]) == ("queued", "manual", {})


def test_it_is_refused_while_analyses_are_off(api):
    sentence = "Improvement analyses are off for this organisation; turn them on in its settings."
    assert api.post(ANALYSES, expect=409)["detail"] == sentence


def test_it_is_refused_while_one_is_queued_or_running(api, analyses):
    analyses.configure()
    keys = [api.with_key() for _ in range(5)]
    assert sorted(at_once(5, lambda n: keys[n].send("POST", ANALYSES).status_code)) == [202] + [409] * 4
    Analysis.objects.update(status="running")
    sentence = "An analysis of this organisation is already queued or running."
    assert api.post(ANALYSES, expect=409)["detail"] == sentence


def test_the_list_is_newest_first_with_a_cursor(api, desk):
    first, second = desk.analyses.run(), desk.analyses.run()
    page = api.get(f"{ANALYSES}?limit=1")
    assert page["data"] + api.get(f"{ANALYSES}?cursor={page['next_cursor']}")["data"] == [second, first]


def test_an_analysis_gives_the_period_that_it_really_read(api, desk):
    def days(analysis):
        start, end = (datetime.fromisoformat(analysis[f"period_{side}"]) for side in ("start", "end"))
        return (end - start).days

    assert days(desk.analyses.run()) == 14
    api.patch("/organisation", {"retention_days": 5})
    assert days(desk.analyses.run()) == 5


def test_counts_are_absent_when_there_are_none_except_the_two_of_applying(desk):
    desk.detect(CHECK, lambda window: window.count("no_draft", 2) or window.count("no_lesson", 0) or [])
    assert desk.analyse() == {
        "outcome": "completed",
        "no_draft": 2,
        "auto_applied": 0,
        "auto_apply_refused": 0,
    }


def test_without_tracing_the_checks_that_read_conversations_skip_themselves(api, analyses):
    skipping = {"repeated_first_call", "shared_procedure", "evaluation_drafts", "recurring_failure"}
    api.patch("/organisation", {"tracing_enabled": False})
    analyses.only(*api.get("/improvements/settings")["checks"])
    analysis = analyses.run()
    assert analysis["status"] == "completed"
    for name, check in analysis["checks"].items():
        assert (check == {"outcome": "skipped_no_tracing"}) is (name in skipping)


def test_it_is_partial_when_a_check_could_not_read_everything(desk):
    asking(desk, times=5)
    desk.analyses.configure(max_model_calls=3)
    analysis = desk.analyses.run()
    assert (analysis["status"], analysis["checks"][CHECK]["outcome"]) == ("partial", "partial")
    assert analysis["model_calls"] == 3


def test_one_checks_failure_does_not_stop_the_others(desk):
    desk.detect(CHECK, lambda window: 1 / 0)
    assert desk.analyses.run()["status"] == "failed"
    desk.propose(check=LAST)
    assert (desk.analysis["status"], desk.analysis["checks"][CHECK]) == ("partial", {"outcome": "failed"})


@pytest.mark.parametrize("reply", ["Sure!", '{"text": 3}', raw(400, {"error": {"message": "No"}})])
def test_a_reply_that_is_invalid_or_missing_is_counted(desk, reply):
    asking(desk, reply=reply)
    assert desk.analyse().items() >= {"outcome": "completed", "no_answer": 1}.items()


@pytest.mark.parametrize(
    ("route", "change", "reason"),
    [
        ("/improvements/settings", {"enabled": False}, "turned off"),
        ("/organisation", {"monthly_cost_cap_eur": 0.0001}, "monthly cap"),
    ],
)
def test_a_cancelled_analysis_says_why_it_did_not_run(api, desk, route, change, reason):
    queued = api.post(ANALYSES)
    api.patch(route, change)
    work()
    analysis = api.get(f"{ANALYSES}/{queued['id']}")
    assert analysis["status"] == "cancelled" and reason in analysis["reason"]
    assert api.list("/usage?kind=improvement_analysis") == []


def test_it_writes_only_what_the_organisation_could_apply_now(admin, desk):
    for key in ("one", "two"):
        desk.plant({"add_tools": [desk.build.tool(key)]}, key=key)
    admin.patch("/organisation", {"policy": {"tools": ["other"]}})
    assert (desk.analyse()["not_permitted"], desk.statuses()) == ({"policy_denied": 2}, [])
    admin.patch("/organisation", {"policy": {"tools": ["*"]}})
    assert "not_permitted" not in desk.analyse() and desk.statuses() == ["open"] * 2


def test_asking_whether_it_could_be_applied_changes_nothing(api, admin, desk):
    target, change, _ = desk.example("agent_create")
    desk.plant(change, "agent_create", target, key="new")
    desk.propose()
    assert [agent["name"] for agent in admin.list("/agents")] == ["support"]
    assert api.patch(f"/agents/{desk.agent['id']}", {"purpose": "Orders"})["version"] == 2
    assert api.list("/audit?action=agents.draft.created") == []


def test_applying_asks_the_policy_again(api, admin, desk):
    proposal = desk.propose({"add_tools": [desk.build.tool("refund")]})
    admin.patch("/organisation", {"policy": {"tools": ["other"]}})
    assert apply(api, proposal, expect=403)["code"] == "policy_denied"


def test_an_analysis_whose_worker_dies_keeps_its_finished_checks_and_blocks_no_other(api, desk):
    def die(window):
        raise Killed

    desk.plant()
    desk.detect(LAST, die)
    queued = api.post(ANALYSES)
    with pytest.raises(Killed):
        work()
    Analysis.objects.update(lease_until=PAST)
    tick(), work()
    analysis = api.get(f"{ANALYSES}/{queued['id']}")
    assert (analysis["status"], analysis["checks"][LAST]) == ("partial", {"outcome": "interrupted"})
    assert analysis["checks"][CHECK]["outcome"] == "completed" and desk.statuses() == ["open"]
    api.post(ANALYSES, expect=202)


def test_a_worker_that_lost_its_lease_writes_nothing(api, desk):
    desk.plant(share=lambda window: Analysis.objects.update(lease_holder="another") and 0.3)
    assert desk.analyses.run()["checks"] == {} and desk.statuses() == []


def test_the_clock_starts_one_analysis_with_two_workers_however_much_was_missed(api, desk):
    desk.analyses.configure(cron="0 * * * *")
    tick()
    assert api.list(ANALYSES) == []
    ImprovementSettings.objects.update(next_run_at=PAST)
    at_once(2, lambda _: (tick(), analyses_work()))
    tick(), work()
    assert [(each["trigger"], each["status"]) for each in api.list(ANALYSES)] == [("schedule", "completed")]
    assert ImprovementSettings.objects.get().next_run_at > timezone.now()


def test_each_model_call_is_a_line_without_a_key_and_each_analysis_one_line(api, desk):
    asking(desk, times=2)
    analysis = desk.analyses.run()
    lines = [line for line in api.list("/usage") if line["key_id"] is None]
    assert sorted(line["kind"] for line in lines) == ["improvement_analysis", "model_tokens", "model_tokens"]
    assert analysis["cost_eur"] == pytest.approx(0.0003)


def test_its_model_calls_count_towards_the_monthly_cap(api, desk):
    asking(desk, times=20)
    api.patch("/organisation", {"monthly_cost_cap_eur": 0.0005})
    analysis = desk.analyses.run()
    assert analysis["status"] == "partial" and analysis["model_calls"] < 20


def test_what_was_sent_is_a_trace_that_a_key_reads(api, desk):
    asking(desk)
    [trace] = api.with_key(["improvements"]).list(f"{ANALYSES}/{desk.analyses.run()['id']}/traces")
    assert (trace["sent"], trace["reply"]) == ('{"said":"Mail <EMAIL_1>"}', '{"text": "fine"}')
    assert trace["system"].endswith("Give an opinion.")


def test_the_audit_trail_says_who_did_what_without_text(api, desk):
    desk.analyses.configure(pseudonymisation={"extra_terms": ["canary"]})
    decide(api, proposal := desk.propose(), "accepted", note="canary")
    apply(api, proposal, {"instructions_addition": "canary"})
    trail = api.list("/audit")
    actions = {event["action"] for event in trail if event["actor"] == api.key_id}
    assert {
        f"improvements.{name}" for name in ("settings.updated", "proposal.updated", "proposal.applied")
    } < actions
    assert "canary" not in json.dumps(trail)


def test_events_announce_each_new_proposal_once_and_each_finished_analysis(api, desk):
    proposal = desk.propose()
    second = desk.analyses.run()
    assert [
        (event["type"], event["data"].get("proposal_id") or event["data"]["analysis_id"])
        for event in api.get("/events")["data"]
    ] == [
        ("improvements.proposal.created", proposal["id"]),
        ("improvements.analysis.finished", desk.analysis["id"]),
        ("improvements.analysis.finished", second["id"]),
    ]


def test_turning_analyses_off_stops_a_running_one_before_its_next_check(api, desk):
    desk.detect("failing_tool", lambda _: api.patch("/improvements/settings", {"enabled": False}) and [])
    desk.detect("missing_tool", lambda _: [])
    analysis = desk.analyses.run()
    assert (analysis["status"], analysis["reason"]) == ("partial", "Analyses were turned off.")
    assert analysis["checks"]["missing_tool"] == {"outcome": "interrupted"}
