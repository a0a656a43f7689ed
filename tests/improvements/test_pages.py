"""The console's pages for analyses and their settings, and a conversation as a scenario."""

import html
import json
import re

import pytest
from django.test import RequestFactory

from improvements.analyses.analyst import Question, Said
from improvements.analyses.counts import COUNTS
from improvements.analyses.gate import excerpts
from improvements.settings.forms import SettingsForm
from improvements.settings.models import ImprovementSettings
from tenants.actors import operator_actor
from tenants.operators.roles import Role
from tests.support.detecting import call, talk
from tests.support.model_server import calls
from tests.support.pages import send, show
from tests.support.planting import CHECK
from tests.support.running import work
from tests.support.traffic import line, load, only_thread

PERSONAL = "My name is Yusuf Rossi, mail yusuf.rossi@example.com about order 12."


class Opinion(Said):
    text: str


def save(operator, expect=302, **changed):
    """Sends the settings form as it stands, with these fields changed."""
    now = operator.get("/improvements/settings") | {"analysis_model": operator.organisation.analysis_model}
    form = SettingsForm.of(
        RequestFactory().get(""), now, actor=operator_actor(operator.user, operator.tenant_id)
    )
    sent = {field.name: field.value() for field in form} | changed
    given = {name: value for name, value in sent.items() if value is not None and value is not False}
    return send(operator, "analysis-settings", expect, **given)


def test_an_analysis_is_started_followed_and_explained(admin, desk):
    def counting(window):
        window.count("about_a_person", 2)
        window.report.not_permitted["policy_denied"] += 1
        return []

    desk.detect(CHECK, counting)
    page = send(admin, "analyses").url.partition(f"{admin.tenant_id}/")[2]
    assert "waiting for a worker" in show(admin, page) and "every 1s" in show(admin, page)
    send(admin, "analyses")
    assert "already queued or running" in show(admin, "analyses")
    work()
    done = show(admin, page)
    assert "every 1s" not in done and "every 2s" not in show(admin, "analyses")
    assert f">2</dt><dd>{COUNTS['about_a_person']}" in done and "policy does not allow it" in done


def test_the_preview_is_exactly_what_an_analysis_sends(admin, desk, server):
    thread_id = desk.build.say(desk.agent, PERSONAL)["thread_id"]
    desk.analyses.configure(pseudonymisation={"extra_terms": ["order"]})
    desk.analyses.model(lambda body: '{"text": "fine"}')

    def asking(window):
        window.ask(Question("Say.", {"read": excerpts([thread_id])[thread_id]}, Opinion, window.agents[0]))
        return []

    desk.detect(CHECK, asking)
    analysis = desk.analyses.run()
    [trace] = admin.list(f"/improvements/analyses/{analysis['id']}/traces")
    page = show(admin, f"analysis-settings/preview?conversation={thread_id}")
    exact = html.unescape(re.findall(r"<pre[^>]*>(.*?)</pre>", page, re.S)[-1])
    assert json.loads(exact) == json.loads(trace["sent"])["read"]
    assert "Yusuf" not in exact and "<TERM_1>" in exact and "<mark>&lt;EMAIL_1&gt;</mark>" in page
    assert trace["id"] in show(admin, f"analyses/{analysis['id']}")
    assert "&lt;EMAIL_1&gt;" in show(admin, f"analyses/{analysis['id']}/traces/{trace['id']}")


def test_the_settings_form_stores_only_what_was_changed(api, admin, build):
    model = build.model()
    changed = {"checks__failing_tool__threshold": "0.3", "apply_level__skill_create": "draft"}
    save(admin, enabled=True, analysis_model=model, pseudonymisation__keep_terms="Acme\r\nZed", **changed)
    assert ImprovementSettings.objects.get().chosen == {
        "enabled": True,
        "pseudonymisation": {"keep_terms": ["Acme", "Zed"]},
        "checks": {"failing_tool": {"threshold": 0.3}},
        "apply_level": {"skill_create": "draft"},
    }
    assert api.get("/improvements/model")["model"] == model


def test_a_refused_setting_stands_beside_its_field_and_nothing_is_saved(api, admin, build):
    page = save(admin, 422, cron="daily", checks__failing_tool__threshold="30", analysis_model=build.model())
    assert set(re.findall(r'name="(\w+)"[^>]*aria-invalid', page.text)) == {
        "cron",
        "checks__failing_tool__threshold",
    }
    assert api.get("/improvements/model")["model"] is None
    assert "needs the role administrator" in save(api.as_operator(Role.EDITOR), 422, enabled=True).text


@pytest.fixture
def conversation(api, build):
    def looks_up(body):
        first = body["messages"][-1]["content"] == PERSONAL
        return calls(("find_customer", {"email": "yusuf.rossi@example.com"})) if first else "Done."

    tool = build.tool("find_customer", lambda request: {"first_name": "Yusuf", "tier": "gold"})
    agent = build.agent(looks_up, tools=[tool])
    first = build.say(agent, PERSONAL)
    build.say(agent, "Thanks, from Yusuf", thread_id=first["thread_id"])
    return agent, first["thread_id"]


def test_one_click_makes_a_draft_scenario_without_the_personal_data(api, admin, suites, conversation):
    agent, thread_id = conversation
    suite = suites.make(agent)
    assert f'name="suite" value="{suite["id"]}"' in show(admin, f"conversations/{thread_id}")
    editor = send(admin, f"conversations/{thread_id}/scenario", suite=suite["id"]).url
    assert api.get(f"/evaluations/{suite['id']}")["scenarios"] == []
    [made] = admin.get(f"/evaluations/{suite['id']}/versions/2")["scenarios"]
    assert editor.endswith(made["id"]) and admin.client.get(editor).status_code == 200
    assert not re.search("(?i)yusuf|rossi", json.dumps(made))
    assert "<EMAIL_1>" in made["steps"][0]["input"] and made["steps"][1]["input"].startswith("Thanks")
    assert [[check["expected"] for check in step["checks"]] for step in made["steps"]] == [
        ["find_customer"],
        [],
    ]
    [mock] = made["tool_mocks"]["find_customer"]
    assert mock["arguments"] == {"email": "<EMAIL_1>"} and "gold" in mock["result"]


def test_a_scenario_gets_no_check_on_a_tool_whose_name_is_personal(api, admin):
    api.patch("/organisation", {"tracing_enabled": True})
    load(api, talk("Hello", call("find_order"), call("transfer_to_fatima")))
    send(admin, f"conversations/{only_thread(api)['id']}/scenario")
    [suite] = admin.list("/evaluations")
    assert [check["expected"] for check in suite["scenarios"][0]["steps"][0]["checks"]] == ["find_order"]


def test_without_a_suite_the_scenario_starts_one(admin, conversation):
    agent, thread_id = conversation
    send(admin, f"conversations/{thread_id}/scenario")
    [suite] = admin.list("/evaluations")
    assert suite["agents"] == [agent["id"]] and len(suite["scenarios"]) == 1
    assert f'name="suite" value="{suite["id"]}"' in show(admin, f"conversations/{thread_id}")


def test_a_scenario_takes_an_editor_and_a_conversation_of_the_organisation(api, outsider, conversation):
    reviewer, page = api.as_operator(Role.REVIEWER), f"conversations/{conversation[1]}"
    assert "Make a scenario" not in show(reviewer, page)
    send(reviewer, f"{page}/scenario", 403)
    send(outsider.as_operator(), f"{page}/scenario", 404)


def test_an_analysis_that_had_no_traffic_to_read_says_so(api, admin, analyses):
    analyses.configure(enabled=True)
    load(api, line("old", started_at="2020-01-01T00:00:00Z"))
    empty = analyses.run()
    load(api, line("new"))
    read = analyses.run()
    assert (empty["turns"], read["turns"]) == (0, 1)
    said = show(admin, f"analyses/{empty['id']}")
    assert "held no traffic" in said and "no turns to read" in said and "found nothing" not in said
    assert "held no traffic" not in show(admin, f"analyses/{read['id']}")
