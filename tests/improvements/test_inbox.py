import html
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from improvements.proposals.changes import KINDS
from tenants.operators.roles import Role
from tests.support.pages import send, show
from tests.support.planting import apply, decide, path
from tests.support.running import contains, scenario, step


def opened(operator, proposal):
    return show(operator, f"proposals/{proposal['id']}")


def fields(page):
    """What a browser would send of the proposal's form, untouched."""
    areas = re.findall(r'<textarea name="(\w+)"[^>]*>\n(.*?)</textarea>', page, re.S)
    boxes = re.findall(r'name="(keep__\d+)"', page)
    seen = re.search(r'name="seen" value="(\w+)"', page)[1]
    return {name: html.unescape(text) for name, text in areas} | dict.fromkeys(boxes, "on") | {"seen": seen}


def act(operator, proposal, do, expect=302, page=None, **typed):
    sent = fields(page or opened(operator, proposal)) | typed
    given = {name: value for name, value in sent.items() if value is not None}
    return send(operator, f"proposals/{proposal['id']}", expect, do=do, **given)


def test_the_inbox_lists_by_impact_and_opens_the_largest(admin, desk):
    desk.plant(key="small", impact=1)
    desk.propose(key="large", impact=90)
    page = show(admin, "proposals")
    assert re.findall(r'clamp">The tool (\w+)', page) == ["large", "small"]
    assert re.search(r'id="proposal-title"[^>]*>The tool large', page)
    assert "<ins>Ask for the order number first.</ins>" in page
    assert "Failure rate" in page and "30%" in page
    assert f"conversations/{desk.turn['id']}" in page


def test_an_edited_change_is_applied_with_its_note_and_leads_to_the_draft(admin, desk):
    proposal = desk.propose()
    act(admin, proposal, "apply", change__instructions_addition="One.\r\nTwo.", note="Shorter")
    assert admin.get(f"/agents/{desk.agent['id']}/versions/2")["instructions"] == "Be brief.\n\nOne.\nTwo."
    assert admin.get(path(proposal))["note"] == "Shorter"
    page = opened(admin, proposal)
    assert f"agents/{desk.agent['id']}/versions/2" in page and "Review and publish" in page


def test_each_placeholder_has_a_field_and_an_empty_one_loses_nothing(admin, desk):
    proposal = desk.propose({"instructions_addition": "Call <PERSON_1> on <PHONE_1>. Thank <PERSON_1>."})
    refused = act(admin, proposal, "apply", 422, placeholder__PERSON_1="the desk", note="Mine").text
    assert re.findall(r'name="(placeholder__\w+)"[^>]*aria-invalid', refused) == ["placeholder__PHONE_1"]
    assert 'value="the desk"' in refused and fields(refused)["note"] == "Mine"
    act(admin, proposal, "apply", placeholder__PERSON_1=r"the \1 desk", placeholder__PHONE_1="112")
    assert admin.get(path(proposal))["change"] == {
        "instructions_addition": r"Call the \1 desk on 112. Thank the \1 desk."
    }


def test_the_difference_follows_what_is_typed_and_stays_text(admin, desk):
    proposal = desk.propose()
    typed = fields(opened(admin, proposal)) | {"change__instructions_addition": "<script>x</script>"}
    preview = send(admin, f"proposals/{proposal['id']}/preview", 200, **typed).text
    assert "<ins>&lt;script&gt;x&lt;/script&gt;</ins>" in preview
    assert admin.get(path(proposal))["change"] == proposal["change"]


def test_a_change_that_was_rewritten_after_the_page_was_opened_is_not_applied(api, admin, desk):
    proposal = desk.propose({"instructions": "Be kind."})
    page = opened(admin, proposal)
    api.patch(f"/agents/{desk.agent['id']}", {"instructions": "Be brief. Never refund."})
    assert "Applying this would undo that work" in opened(admin, proposal)
    desk.plant({"instructions": "Be kind. Never refund."})
    desk.analyse()
    assert "An analysis rewrote this change" in act(admin, proposal, "apply", 422, page).text
    assert desk.statuses() == ["open"]


def test_scenarios_are_edited_as_conversations_and_can_be_left_out(admin, desk, suites):
    drafted = [scenario(step(f"Question {n}", contains("order")), title=f"Case {n}") for n in range(3)]
    proposal = desk.propose({"scenarios": drafted}, "evaluation_scenarios", suite := suites.make(desk.agent))
    refused = act(admin, proposal, "apply", 422, keep__0=None, change__scenarios__2__steps__0__input=" ").text
    assert re.findall(r'name="(\w+)"[^>]*aria-invalid', refused) == ["change__scenarios__2__steps__0__input"]
    act(admin, proposal, "apply", keep__0=None, change__scenarios__1__steps__0__checks__0__expected="parcel")
    written = admin.get(f"/evaluations/{suite['id']}/versions/2")["scenarios"]
    assert [(each["title"], each["steps"][0]["checks"][0]["expected"]) for each in written] == [
        ("Case 1", "parcel"),
        ("Case 2", "order"),
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_shows_its_change_and_applies_untouched(admin, desk, kind):
    target, change, telltale = desk.example(kind)
    proposal = desk.propose(change, kind, target)
    assert telltale in re.sub("</?mark>", "", opened(admin, proposal).partition('id="proposal"')[2])
    act(admin, proposal, "applied" if kind == "connector_request" else "apply")
    assert admin.get(path(proposal))["change"] == change
    assert telltale in re.sub("</?mark>", "", opened(admin, proposal))


def test_a_finding_with_figures_only_takes_a_change_that_a_person_writes(admin, desk):
    proposal = desk.propose(None)
    assert "figures only" in act(admin, proposal, "apply", 422).text
    act(admin, proposal, "apply", change__instructions_addition="Check the stock.")
    assert desk.statuses() == ["applied"]


def test_deciding_moves_on_to_the_next_and_keeps_the_filters(admin, desk):
    desk.plant(key="second", impact=1)
    desk.propose(key="first", impact=9)
    second, first = desk.analyses.proposals()
    sent = fields(opened(admin, first))
    moved = send(admin, f"proposals/{first['id']}?check=failing_tool", do="dismissed", **sent)
    assert moved.url.endswith(f"/proposals/{second['id']}?check=failing_tool")
    assert act(admin, second, "dismissed").url.endswith("/proposals")
    assert "Nothing waits for a decision" in show(admin, "proposals")
    assert "The tool first" in show(admin, "proposals?status=dismissed")
    assert "No proposal matches" in show(admin, "proposals?status=dismissed&check=shared_fact")


def test_a_viewer_reads_but_cannot_decide(api, desk):
    proposal, viewer = desk.propose(), api.as_operator(Role.VIEWER)
    assert 'name="do"' not in opened(viewer, proposal)
    assert "needs the role reviewer" in act(viewer, proposal, "apply", 422).text
    assert desk.statuses() == ["open"]


def test_the_pane_says_why_it_was_left_to_a_person_and_names_its_other_parts(admin, desk):
    desk.analyses.configure(apply_level={"agent_version": "publish"})
    suite, change, _ = desk.example("evaluation_scenarios")
    proposal = desk.propose({"instructions": "New."}, more=[("cases", "evaluation_scenarios", suite, change)])
    page = opened(admin, proposal)
    assert "It replaces all of the agent’s instructions" in page
    assert f"proposals/{desk.analyses.proposals()[1]['id']}" in page.partition("From the same finding")[2]


def test_the_share_before_and_since_publishing_stand_side_by_side(admin, desk):
    proposal = desk.propose()
    apply(admin, proposal)
    admin.post(f"/agents/{desk.agent['id']}/versions/2/publish")
    assert "It was 30% before" in opened(admin, proposal)
    desk.build.say(desk.agent, "And now?")
    desk.plant(share=lambda window: 0.04 if window.only else 0.3)
    desk.analyse()
    assert re.findall(r'<strong class="num">(\S+)</strong>', opened(admin, proposal)) == ["30%", "4%"]


@pytest.mark.parametrize("kind", ["skill_rewrite", "prompt_version"])
def test_a_published_skill_or_prompt_names_the_agents_that_it_does_not_reach_yet(api, admin, desk, kind):
    def pin():
        latest = {"id": target["id"]}
        api.patch(agent, {"skills": [latest]} if kind == "skill_rewrite" else {"prompt": latest})

    (target, change, _), agent = desk.example(kind), f"/agents/{desk.agent['id']}"
    pin()
    proposal = desk.propose(change, kind, target)
    act(admin, proposal, "apply")
    assert "pin an earlier version" not in opened(admin, proposal)
    admin.post(f"/{target['object']}s/{target['id']}/versions/2/publish", {})
    assert re.search(rf"pin an earlier version[^<]*<a [^>]*{agent}", opened(admin, proposal))
    pin()
    assert "pin an earlier version" not in opened(admin, proposal)


def test_a_share_of_conversations_does_not_call_them_turns(admin, desk):
    page = opened(admin, desk.propose(check="repeated_first_call"))
    assert "All conversations" in page and ">Turns<" not in page


def test_an_external_agent_gets_the_difference_to_carry_over(admin, desk, server):
    external = desk.build.agent(endpoint={"url": server.url, "protocol": "openai"})
    page = opened(admin, desk.propose(target=external))
    assert "Carry this difference over" in page and "<ins>Ask for the order number first.</ins>" in page


def test_a_long_inbox_takes_no_more_queries_than_a_short_one(admin, desk):
    def queries():
        with CaptureQueriesContext(connection) as made:
            show(admin, "proposals")
        return len(made)

    desk.propose(impact=99)
    few = queries()
    for number in range(55):
        desk.plant(None, key=f"tool_{number}", evidence=list)
    desk.analyse()
    assert queries() == few
    assert "51–56 / 56" in opened(admin, desk.analyses.proposals()[-1])


def test_the_home_page_shows_what_waits_for_a_decision(admin, desk):
    proposal = desk.propose()
    assert f"proposals/{proposal['id']}" in show(admin, "")
    decide(admin, proposal, "dismissed")
    assert "Proposals to decide on" not in show(admin, "")


@pytest.mark.parametrize("page", ["proposals", "analyses", "analysis-settings"])
def test_while_the_deployment_has_them_off_the_pages_say_how_to_turn_them_on(admin, settings, page):
    assert "CORE_IMPROVEMENTS_ENABLED" not in show(admin, page)
    settings.IMPROVEMENTS_ENABLED = False
    assert "CORE_IMPROVEMENTS_ENABLED=true" in show(admin, page)
