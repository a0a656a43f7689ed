import asyncio
import json

import pytest
from django.db.models import Sum
from django.utils import timezone

from improvements.analyses.runner import analyses_work
from improvements.trials.models import Trial
from runtime.turns.models import Response
from tenants.keys.models import Key
from tenants.usage.models import UsageLine
from tests.support.model_server import calls, echo, last_user_message, raw
from tests.support.planting import apply, skill_md
from tests.support.running import scenario, step, work
from tests.support.trying import metered, questions

CHEAP = {"input_price_eur": 0.5, "output_price_eur": 1}
JUDGED = {"kind": "llm_judge", "expected": "It repeats the question."}
LONG = "Greet {{customer}} kindly, and use the skill returns when asked. " + "Really do be kind. " * 20
NO_MODEL = {"all_tools_used": 1, "no_cheaper_model": 1}


@pytest.fixture(autouse=True)
def _turned_on(analyses):
    analyses.only("leaner_agent")
    analyses.configure(min_turns=1)


def queue_only(api):
    """An analysis whose trial is left waiting."""
    analysis = api.post("/improvements/analyses", expect=202)
    analyses_work()
    return api.get(f"/improvements/analyses/{analysis['id']}")["checks"]["leaner_agent"]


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
    assert lab.counts() == NO_MODEL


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


def test_fewer_tools_come_first_and_only_those_that_had_their_chance_go(api, build, lab):
    def looks_up(body):
        return calls(("lookup", {})) if body["messages"][-1]["content"] == "hello" else echo(body)

    build.model(**CHEAP)
    agent = lab.agent(looks_up, tools=[build.tool("lookup", lambda _: {}), build.tool("idle")])
    api.patch(f"/agents/{agent['id']}", {"tools": [*agent["tools"], build.tool("brand_new")]})
    assert lab.counts() == {"queued": 1}
    assert Trial.objects.get().tried == {"remove_tools": ["idle"]}


def test_all_tools_used_moves_on_to_the_cheapest_model(build, lab):
    build.model("cheap", metered(), **CHEAP), build.model(input_price_eur=0.8, output_price_eur=1.6)
    lab.agent()
    assert lab.counts() == {"all_tools_used": 1, "queued": 1}
    assert lab.counts() == {"proposed": 1}
    assert lab.analyses.proposals()[0]["change"] == {"model": "cheap"}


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
    assert lab.counts() == NO_MODEL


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
    assert queue_only(api)["queued"] == 1
    api.patch(f"/agents/{agent['id']}", {"purpose": "Support"})
    later = queue_only(api)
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
    queue_only(api)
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


def test_budget_exhausted_at_twice_the_last_run_with_its_judging(api, build, lab):
    lab.heavy(script=echo, scenarios=questions(5, JUDGED), suite={"judge_model": build.model()})
    assert lab.history["cost_eur"] == 0.0015
    lab.name_key(monthly_cost_cap_eur=0.002999)
    assert lab.counts() == {"budget_exhausted": 1}
    lab.name_key(monthly_cost_cap_eur=0.003)
    assert queue_only(api)["queued"] == 1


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
def test_real_tools_are_called_in_both_runs_unless_a_scenario_mocks_them(
    api, build, server, lab, mocks, called
):
    def books(body):
        return calls(("book", {})) if body["messages"][-1]["role"] == "user" else echo(body)

    lab.agent(
        books, questions(tool_mocks=mocks), tools=[build.tool("book", lambda _: {}), build.tool("idle")]
    )
    server.requests.clear()
    assert lab.counts() == {"queued": 1}
    assert sum(request.path == "/tools/book" for request in server.requests) == called


def test_there_is_no_route_to_read_a_trial(api, lab):
    lab.heavy()
    queue_only(api)
    work()
    api.get(f"/improvements/trials/{Trial.objects.get().id}", expect=404)


def test_no_model_named(server, lab):
    lab.agent(endpoint={"protocol": "openai", "url": f"{server.url}/chat/completions"}, history=False)
    assert lab.counts() == {"no_model_named": 1}


def test_names_a_router(api, build, lab):
    api.post(
        "/models",
        {"name": "either", "provider": "router", "models": [build.model(), build.model(**CHEAP)]},
    )
    lab.agent(model="either")
    assert lab.counts() == {"all_tools_used": 1, "names_a_router": 1}


def test_no_token_history(lab):
    lab.agent()
    Response.objects.update(input_tokens=None, output_tokens=None, cached_input_tokens=None)
    assert lab.counts() == {"all_tools_used": 1, "no_token_history": 1}


def test_current_unpriced(api, lab):
    lab.agent()
    [model] = api.list("/models")
    api.patch(f"/models/{model['id']}", {"input_price_eur": None, "output_price_eur": None})
    assert lab.counts() == {"all_tools_used": 1, "current_unpriced": 1}


def test_no_cheaper_model_when_one_saves_under_a_tenth_or_has_no_price(build, lab):
    build.model(input_price_eur=0.95, output_price_eur=1.9)
    build.model(input_price_eur=None, output_price_eur=None)
    lab.agent()
    assert lab.counts() == NO_MODEL


def rewritten_as(lab, text):
    skill = lab.api.post("/skills", {"name": "returns", "skill_md": skill_md()})
    lab.agent(instructions=LONG, skills=[{"id": skill["id"]}])
    lab.analyses.model(lambda _: json.dumps({"instructions": text}))


def test_shorter_instructions_come_last(lab):
    rewritten_as(lab, "Greet {{ customer }} kindly. Use returns.")
    assert lab.counts() == NO_MODEL | {"queued": 1}
    assert lab.counts() == {"proposed": 1}
    assert lab.analyses.proposals()[0]["change"] == {
        "instructions": "Greet {{ customer }} kindly. Use returns."
    }


@pytest.mark.parametrize(
    ("text", "count"),
    [
        (LONG[:-20], "not_shorter"),
        ("Greet kindly. Use returns.", "markers_lost"),
        ("Greet {{customer}} kindly. Use returns_v2.", "markers_lost"),
        (" ", "no_draft"),
        (None, "no_answer"),
    ],
    ids=["not_shorter", "markers_lost-variable", "markers_lost-skill", "no_draft", "no_answer"],
)
def test_a_rewrite_that_is_not_tried(lab, text, count):
    rewritten_as(lab, text)
    assert lab.counts() == NO_MODEL | {count: 1}
