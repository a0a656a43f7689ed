from datetime import timedelta

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from evaluations.runs.models import Run
from tenants.operators.roles import Role
from tests.support.model_server import raw
from tests.support.pages import show
from tests.support.running import contains, scenario, step, work


def home(operator):
    return operator.client.get(f"/o/{operator.tenant_id}/").context


def concerns(operator):
    return [(concern.label, concern.subject) for concern in home(operator)["concerns"]]


def test_the_first_steps_lead_to_a_first_run(api, admin, build, suites):
    assert home(admin)["next_step"].title == "Connect a model"
    model = build.model()
    assert home(admin)["next_step"].title == "Add your agent"
    agent = build.agent(model=model)
    assert home(admin)["next_step"].title == "Write a suite"
    suite = suites.make(agent, scenario("Hi"))
    assert home(admin)["next_step"].title == "Run it"
    assert f"suites/{suite['id']}/runs/new" in show(admin, "next-step")
    assert "Run it" not in show(api.as_operator(Role.VIEWER), "next-step")
    suites.run(suite)
    assert "Nothing needs your attention" in show(admin, "")
    show(admin, "next-step", 204)


def test_a_failure_stands_until_a_later_run_passes(api, admin, outsider, build, suites, server):
    agent = build.agent(name="shop", script=lambda _: "No")
    suite = suites.make(agent, scenario(step("Hi", contains("Yes"))))
    suites.run(suite)
    api.post(f"{suites.path(suites.start(suite))}/cancel")
    assert concerns(admin) == [("Failed", "A suite · shop")]
    assert concerns(outsider.as_operator()) == []

    server.script(agent["model"], lambda _: raw(401))
    suites.run(suite)
    assert concerns(admin) == [("Errored", "A suite · shop")]
    server.script(agent["model"], lambda _: "Yes")
    suites.run(suite)
    assert concerns(admin) == []


def test_a_run_that_no_worker_takes_is_named(admin, build, suites):
    suites.start(suites.make(build.agent(), scenario("Hi")))
    assert concerns(admin) == []
    Run.objects.update(created_at=timezone.now() - timedelta(minutes=1))
    assert "No worker is at work" in show(admin, "")


def test_caps_webhooks_keys_and_drafts_are_named_to_those_who_may_see_them(api, admin, build, server):
    agent = build.agent(name="shop")
    build.say(agent, "Hi")
    api.patch("/organisation", {"monthly_cost_cap_eur": 0.00016})
    admin.patch(f"/agents/{agent['id']}", {"instructions": "New"})
    api.with_key(name="ci", expires_at=(timezone.now() + timedelta(days=2)).isoformat())
    webhook = api.post("/webhooks", {"url": server.route("/hook", lambda _: raw(500))})
    api.post(f"/webhooks/{webhook['id']}/test")
    work()
    cap, draft = ("Near its cap", "Example shop"), ("Draft", "shop")
    assert concerns(admin) == [cap, ("Webhook", webhook["url"]), ("Key", "ci"), draft]
    assert concerns(api.as_operator(Role.VIEWER)) == [cap, draft]


def test_more_runs_take_no_more_queries(admin, build, suites):
    counts = []
    for _ in range(2):
        suites.run(suites.make(build.agent(), scenario(step("Hi", contains("never")))))
        with CaptureQueriesContext(connection) as captured:
            home(admin)
        counts.append(len(captured))
    assert counts[0] == counts[1]
