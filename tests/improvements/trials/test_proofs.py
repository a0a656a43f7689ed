import itertools
import json

import pytest
from django.db import connection
from django.db.models import Sum
from django.test.utils import CaptureQueriesContext
from django_q.models import OrmQ

from evaluations.playing.worker import runs_work
from evaluations.runs.models import Run
from improvements.trials.models import Trial
from runtime.turns.models import Response, Thread
from tenants.operators.roles import Role
from tenants.usage.models import UsageLine
from tenants.work import tick
from tests.support.clients import at_once
from tests.support.model_server import calls, echo, last_user_message
from tests.support.planting import apply, decide, path, skill_md
from tests.support.running import scenario, step, work
from tests.support.trying import HARM, questions, system


def test_a_trial_works_for_no_person(api, lab, proposal):
    before = set(Response.objects.values_list("id", flat=True))
    lab.start(proposal, api.for_subject("u-1", team="payroll"), expect=403)
    assert lab.prove(proposal)["status"] == "completed"
    runs, turns = Trial.objects.get().runs, Response.objects.exclude(pk__in=before)
    assert {(run.subject_id, run.sealed_attributes) for run in runs} == {(None, None)}
    assert set(turns.values_list("subject_id", "thread__subject_id")) == {(None, None)}


def test_a_proof_appears_when_its_runs_end_with_the_reproducing_scenarios_apart(
    api, admin, desk, lab, proposal
):
    assert proposal["proof"] is None
    started = lab.start(proposal)["proof"]
    assert (started["status"], started["verdict"], started["cleared"]) == ("running", None, False)
    work()
    proof = lab.proof(proposal)
    assert (proof["status"], proof["cleared"], proof["out_of_date"]) == ("completed", True, False)
    assert (proof["scenarios"], proof["regressed"], proof["improved"]) == (5, [], 0)
    before, after = (admin.get(f"/runs/{proof[side]['run_id']}") for side in ("baseline", "candidate"))
    assert proof["verdict"] == admin.get(f"/runs/{after['id']}/compare?baseline={before['id']}")["verdict"]
    assert proof["cost_change"] == pytest.approx(after["cost_eur"] / before["cost_eur"] - 1)
    assert proof["latency_change"] == pytest.approx(after["mean_latency_ms"] / before["mean_latency_ms"] - 1)
    assert proof["reproducing"]["scenarios"] == [
        {"title": "A lost parcel", "before": "failed", "after": "passed"},
        {"title": "A thank-you", "before": "passed", "after": "passed"},
    ]
    assert (proof["reproducing"]["reproduced"], proof["reproducing"]["fixed"]) == (1, 1)
    assert lab.analyses.proposals()[0]["proof"] == proof
    assert len(admin.list(f"/agents/{desk.agent['id']}/versions")) == 1


@pytest.mark.parametrize(
    ("kind", "gone", "new"),
    [
        ("prompt_version", None, "Never guess."),
        ("skill_rewrite", "Ask for the order.", "Ask why."),
        ("skill_create", None, "Ask for the order."),
        ("skill_retire", "Ask for the order.", None),
        ("agent_trimmed", "Be brief.", "Brief."),
    ],
)
def test_the_candidate_of_each_kind_has_its_change(api, desk, lab, server, suite, kind, gone, new):
    def shows_all(body):
        if body.get("tools") and body["messages"][-1]["role"] == "user":
            return calls(("load_skill", {"name": "returns"}))
        return json.dumps(body["messages"])

    server.script(desk.agent["model"], shows_all)
    target, change, _ = desk.example(kind)
    if kind == "prompt_version":
        api.patch(f"/agents/{desk.agent['id']}", {"prompt": {"id": target["id"]}})
    proof = lab.prove(desk.propose(change, kind, target))
    before, after = (
        Run.objects.get(pk=proof[s]["run_id"]).results.first().output_text for s in ("baseline", "candidate")
    )
    assert proof["cleared"]
    assert not gone or (gone in before and gone not in after)
    assert not new or (new in after and new not in before)


def test_a_proof_belongs_to_its_change_and_stays_with_it_once_applied(api, lab, proposal):
    edit = {"instructions_addition": "Always ask for the order number."}
    proof = lab.prove(proposal, change=edit)
    assert (proof["change"], proof["out_of_date"], proof["cleared"]) == (edit, True, False)
    assert apply(api, proposal, edit)["proof"]["cleared"]


@pytest.mark.parametrize("kind", ["skill_rewrite", "skill_create"])
def test_a_skill_that_no_scenario_loads_is_not_cleared(desk, lab, suite, kind):
    target, change, _ = desk.example(kind)
    proof = lab.prove(desk.propose(change, kind, target))
    assert (proof["status"], proof["cleared"]) == ("failed", False)
    assert "load the new or changed skill" in proof["reason"]


def test_harm_shows_also_where_the_skill_was_never_loaded(desk, lab, server, suite):
    server.script(desk.agent["model"], lambda body: "Hm." if "returns" in system(body) else echo(body))
    target, change, _ = desk.example("skill_create")
    proof = lab.prove(desk.propose(change, "skill_create", target))
    assert (proof["status"], len(proof["regressed"])) == ("completed", 5)


def test_a_newer_version_of_an_added_skill_puts_the_proof_out_of_date(api, desk, lab, server, suite):
    def loads_it(body):
        first = body.get("tools") and body["messages"][-1]["role"] == "user"
        return calls(("load_skill", {"name": "returns"})) if first else last_user_message(body)

    server.script(desk.agent["model"], loads_it)
    skill = api.post("/skills", {"name": "returns", "skill_md": skill_md()})
    proposal = desk.propose({"add_skills": ["returns"]})
    assert lab.prove(proposal)["cleared"]
    api.post(f"/skills/{skill['id']}/versions", {"skill_md": skill_md(body="Ask why.")})
    assert lab.proof(proposal)["out_of_date"]


def test_with_repeats_a_step_passes_when_most_of_them_do(desk, lab, server, proposal):
    plays = itertools.count()

    def slips_once(body):
        slips = "order number" in system(body) and last_user_message(body) == "question 1" and not next(plays)
        return "Hm." if slips else echo(body)

    server.script(desk.agent["model"], slips_once)
    proof = lab.prove(proposal, repeats=3)
    assert (proof["candidate"]["score"], proof["regressed"], proof["cleared"]) == (14 / 15, [], True)


def test_no_key_can_see_a_candidate(api, admin, desk, lab, suite, proposal):
    api.patch("/organisation", {"tracing_enabled": True})
    proof = lab.prove(proposal, admin, change=HARM)
    baseline, candidate = proof["baseline"]["run_id"], proof["candidate"]["run_id"]
    assert proof["change"] is None and admin.get(path(proposal))["proof"]["change"] == HARM
    turn, runs = Response.objects.filter(output_text="REFUSED").first(), f"/evaluations/{suite['id']}/runs"
    closed = [
        *(f"/runs/{run.id}" for run in Trial.objects.get().runs[1:]),
        f"{runs}/{candidate}",
        f"/runs/{candidate}/compare?baseline={baseline}",
        f"/threads/{turn.thread_id}",
        f"/responses/{turn.id}",
        f"/responses/{turn.id}/trace",
        f"/runs/{candidate}/export?format=csv",
    ]
    assert [(at, admin.send("GET", at).status_code, api.send("GET", at).status_code) for at in closed] == [
        (at, 200, 404) for at in closed
    ]
    assert api.send(
        "GET", f"/evaluations/{suite['id']}/compare?baseline={baseline}&candidate={candidate}"
    ).status_code in (404, 422)
    lists = json.dumps(
        [
            api.list(at)
            for at in (runs, "/threads?origin=trial", "/events", f"/agents/{desk.agent['id']}/versions")
        ]
    )
    assert not any(secret in lists for secret in (candidate, turn.thread_id, "REFUSED", "Refuse"))
    assert "REFUSED" not in json.dumps(api.get(path(proposal)))


def test_trial_turns_are_no_traffic_and_its_runs_feed_no_trend(api, desk, lab, suite, proposal):
    lab.prove(proposal)
    assert Thread.objects.filter(origin="trial").count() == 14
    seen = []
    desk.detect("failing_tool", lambda window: seen.append(window.turns().count()) or [])
    desk.analyse()
    assert seen == [1]
    assert set(Run.objects.values_list("purpose", flat=True)) == {"trial"}


def test_a_trial_never_spends_past_the_cap_of_its_key(api, build, desk, lab, suites):
    model = build.model(parameters={"max_tokens": 50})
    api.patch(f"/agents/{desk.agent['id']}", {"model": model})
    suites.run(suites.make(desk.agent, *questions(20)))
    dear = next(each for each in api.list("/models") if each["name"] == model)
    api.patch(f"/models/{dear['id']}", {"input_price_eur": 0, "output_price_eur": 20})
    key = lab.name_key(monthly_cost_cap_eur=0.01)
    proof = lab.prove(desk.propose())
    spent = UsageLine.objects.filter(key_id=key.key_id).aggregate(eur=Sum("cost_eur"))["eur"]
    assert 0.005 < float(spent) <= 0.01
    assert (proof["status"], proof["cleared"]) == ("failed", False)


def test_the_estimate_names_the_tools_that_would_really_be_called(api, build, desk, lab, suites):
    tools = [build.tool("book", dict), build.tool("lookup", dict), build.tool("declared")]
    api.patch(f"/agents/{desk.agent['id']}", {"tools": tools})
    suites.run(suites.make(desk.agent, *questions(tool_mocks={"lookup": [{"result": "Found."}]})))
    proposal = desk.propose({"add_tools": [build.tool("refund", dict)]})
    estimate = api.post(path(proposal, "trial/estimate"), {"repeats": 2})
    assert (estimate["real_tools"], estimate["cost_eur"], estimate["budget_left_eur"]) == (
        ["book", "refund"],
        0.003,
        5,
    )
    assert lab.proof(proposal) is None


def test_what_cannot_be_tried_says_why(api, outsider, desk, lab, suites):
    def code(proposal, expect=409, caller=None, **body):
        return lab.start(proposal, caller, expect, **body)["code"]

    proposal = desk.propose()
    assert code(proposal) == "no_suite"
    suites.make(desk.agent, *questions())
    assert code(desk.propose({"description": "Parcels."}, "connector_request", key="b")) == "not_applicable"
    assert code(desk.propose(None, key="c")) == "not_applicable"
    assert code(proposal, 403, api.with_key(["improvements"])) == "capability_missing"
    code(proposal, 404, outsider), code(proposal, 403, api.as_operator(Role.VIEWER))
    code(proposal, 403, api.as_operator(Role.REVIEWER), change=HARM)
    for body in ({"repeats": 21}, {"agent_id": "agt_x"}, {"change": {"template": "A"}}, {"change": {}}):
        code(proposal, 422, **body)
    code(proposal, 422, change={"instructions_addition": "Ask <PERSON_1>."})
    lab.analyses.configure(trial_key_id=None)
    assert code(proposal) == "no_trial_key"
    decide(api, proposal, "dismissed")
    assert code(proposal) == "conflict" and not Run.objects.exists()


def test_two_starts_at_once_make_one_trial_and_a_repeated_request_gets_the_first_answer(api, lab, proposal):
    statuses = at_once(2, lambda _: api.send("POST", path(proposal, "trial")).status_code)
    assert sorted(statuses) == [202, 409]
    work()
    first, again = (api.post(path(proposal, "trial"), headers={"Idempotency-Key": "one"}) for _ in range(2))
    assert first == again and Trial.objects.count() == 2


def test_a_cancelled_run_gives_no_proof_even_if_the_task_that_ends_it_is_lost(admin, lab, proposal):
    admin.post(f"/runs/{lab.start(proposal)['proof']['candidate']['run_id']}/cancel")
    runs_work()
    OrmQ.objects.all().delete()
    tick()
    work()
    assert lab.proof(proposal)["reason"] == "One of its runs was cancelled."


def test_listing_proofs_costs_no_query_per_proposal(api, desk, lab, suite):
    counts = []
    for key in "ab":
        lab.prove(desk.propose(key=key))
        with CaptureQueriesContext(connection) as queries:
            api.get("/improvements/proposals")
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_proof_takes_the_suite_that_checks_most_and_counts_only_those_scenarios(desk, lab, suites):
    unchecked = [scenario(step(f"Hi {n}")) for n in range(4)]
    suites.make(desk.agent, *questions(1), *unchecked)
    suites.make(desk.agent, *questions(2), unchecked[0])
    assert lab.prove(desk.propose())["scenarios"] == 2


def test_steps_that_any_answer_passes_make_no_verdict_surer(desk, lab, suites):
    suites.make(desk.agent, *questions(1), *(scenario(step(f"Hi {n}")) for n in range(31)))
    proof = lab.prove(desk.propose())
    assert (proof["verdict"], proof["difference"]["scenarios"]) == ("cannot_tell", 1)
