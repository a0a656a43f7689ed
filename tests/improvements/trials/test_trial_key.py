"""Whose money a trial spends, and what it may reach."""

import pytest
from django.utils import timezone

from improvements.trials.models import Trial
from tenants.keys.models import Key
from tenants.usage.models import UsageLine
from tests.support.model_server import calls, echo
from tests.support.trying import CHEAP, JUDGED, questions

pytestmark = pytest.mark.usefixtures("leaner")


def test_no_judge(lab):
    lab.heavy(scenarios=questions(5, JUDGED), history=False)
    assert lab.counts() == {"no_judge": 1}


def test_no_cost_history(lab):
    lab.heavy(history=False)
    assert lab.counts() == {"no_cost_history": 1}


def test_the_trial_key_is_one_of_the_organisation_and_naming_it_takes_management(api, outsider, lab):
    body = {"trial_key_id": outsider.key_id}
    assert api.invalid("PATCH", "/improvements/settings", body) == ["trial_key_id"]
    api.with_key(["improvements"]).patch("/improvements/settings", {"trial_key_id": api.key_id}, expect=403)


def test_trial_key_gone_when_disabled_expired_or_deleted(lab):
    lab.heavy()
    key = Key.objects.filter(pk=lab.key.key_id)
    expired = {"disabled": False, "expires_at": timezone.now()}
    for spoil in (lambda: key.update(disabled=True), lambda: key.update(**expired), key.delete):
        spoil()
        assert lab.counts() == {"trial_key_gone": 1}


def test_trial_key_uncapped_also_under_a_cap_of_the_organisation(api, lab):
    lab.heavy()
    api.organisation.change(monthly_cost_cap_eur=100)
    lab.name_key(monthly_cost_cap_eur=None)
    assert lab.counts() == {"trial_key_uncapped": 1}


def test_budget_exhausted_at_twice_the_last_run_with_its_judging(build, lab):
    lab.heavy(script=echo, scenarios=questions(5, JUDGED), suite={"judge_model": build.model()})
    assert lab.history["cost_eur"] == 0.0015
    lab.name_key(monthly_cost_cap_eur=0.002999)
    assert lab.counts() == {"budget_exhausted": 1}
    lab.name_key(monthly_cost_cap_eur=0.003)
    assert lab.queue_only()["queued"] == 1


def test_budget_exhausted_by_the_organisation_or_by_a_trial_that_is_still_running(api, lab):
    lab.heavy(script=echo), lab.heavy(script=echo)
    api.organisation.change(monthly_cost_cap_eur=0.002)
    assert lab.counts() == {"budget_exhausted": 2}
    api.organisation.change(monthly_cost_cap_eur=None)
    lab.name_key(monthly_cost_cap_eur=0.002)
    assert lab.counts() == {"queued": 1, "budget_exhausted": 1}


def test_trial_not_permitted_leaves_no_draft(admin, build, lab):
    build.model("cheap", **CHEAP)
    agent = lab.agent()
    for policy in ({"agents": ["another"]}, {"models": [agent["model"]]}):
        lab.name_key(policy=policy)
        assert lab.counts() == {"all_tools_used": 1, "trial_not_permitted": 1}
    lab.name_key(["evaluations"])
    assert lab.counts() == {"trial_not_permitted": 1}
    admin.get(f"/agents/{agent['id']}/versions/2", expect=404)


def test_every_turn_and_judge_call_is_booked_on_the_trial_key_and_never_on_the_suites(api, build, lab):
    lab.heavy(
        scenarios=questions(5, JUDGED), suite={"judge_model": build.model(), "run_as_key_id": api.key_id}
    )
    lab.counts()
    runs = Trial.objects.get().runs
    lines = UsageLine.objects.filter(job_id__in=[run.id for run in runs])
    assert list(lines.values_list("key_id", flat=True)) == [lab.key.key_id] * 20
    assert runs[0].scenarios == runs[1].scenarios and runs[0].judge_model == runs[1].judge_model


@pytest.mark.parametrize(("mocks", "called"), [({}, 10), ({"book": [{"result": "Booked."}]}, 0)])
def test_real_tools_are_called_in_both_runs_unless_a_scenario_mocks_them(build, server, lab, mocks, called):
    def books(body):
        return calls(("book", {})) if body["messages"][-1]["role"] == "user" else echo(body)

    lab.agent(
        books, questions(tool_mocks=mocks), tools=[build.tool("book", lambda _: {}), build.tool("idle")]
    )
    server.requests.clear()
    assert lab.counts() == {"queued": 1}
    assert sum(request.path == "/tools/book" for request in server.requests) == called
