import re

import pytest
from playwright.sync_api import expect

from improvements.analyses.runner import analyses_work
from tenants.operators.roles import Role
from tests.support.furnishing import AWKWARD
from tests.support.model_server import echo, last_user_message
from tests.support.pages import page_faults, send, show
from tests.support.planting import apply
from tests.support.running import contains, scenario, step, work
from tests.support.trying import metered, questions, system

LOST = scenario(step(AWKWARD, contains("order number")), title=f"A <b>lost</b> parcel {AWKWARD[:160]}")


def obedient(body):
    if "Refuse" in system(body) and last_user_message(body) == "question 2":
        return f"No. {AWKWARD}"
    return f"{echo(body)} {system(body)}"


@pytest.fixture
def proposal(api, build, desk, lab, suites, server):
    server.script(desk.agent["model"], metered(obedient))
    api.patch(f"/agents/{desk.agent['id']}", {"tools": [build.tool("book_return", dict)]})
    suite = suites.make(desk.agent, *questions())
    return desk.propose(more=[("scenarios", "evaluation_scenarios", suite, {"scenarios": [LOST]})])


def test_proving_a_proposal_and_an_edit_of_it_from_the_inbox(admin, open_page, proposal):
    page = open_page(admin, f"proposals/{proposal['id']}")
    proof = page.locator("#proof")

    def prove():
        proof.locator("#trial-start").click()
        page.locator("#confirm").get_by_role("button").last.click()
        expect(proof).to_contain_text("0 of 12 steps played")
        work()

    expect(proof).to_contain_text("may really call them: book_return")
    expect(proof).to_contain_text("of the €5.00 left")
    prove()
    expect(proof).to_contain_text("It fixes the reproduced problem, and nothing broke")
    expect(proof.get_by_role("row", name="A <b>lost</b> parcel")).to_contain_text("FailedPassed")
    assert page_faults(page) == []

    page.get_by_text("Edit the change").click()
    page.get_by_label("Add to the instructions").fill(f"Refuse hard questions. {AWKWARD}")
    expect(proof).to_contain_text("Out of date.")
    proof.get_by_text("What it measured").click()
    assert page_faults(page) == []
    prove()
    expect(proof).to_contain_text("This change breaks steps that pass today")
    expect(proof.get_by_role("row", name="Question 2")).to_contain_text("PassedFailed")
    expect(proof).not_to_contain_text("Out of date.")
    assert page_faults(page) == []
    proof.get_by_role("link", name="Compare the answers").click()
    expect(page.get_by_role("heading", name="Question 2")).to_be_visible()
    assert page_faults(page) == []


def test_drafted_scenarios_fit_before_and_after_they_are_applied(admin, open_page, proposal):
    page = open_page(admin, f"proposals/{proposal['id']}")
    page.locator(".pane").get_by_role("link", name="New scenarios").click()
    page.get_by_label("Note").fill(AWKWARD[:900])
    assert page_faults(page) == []
    page.get_by_role("button", name="Apply as a draft").click()
    expect(page.get_by_role("link", name="Review and publish")).to_be_visible()
    assert page_faults(page) == []


def test_the_pages_say_why_no_trial_can_start_and_what_one_would_call(api, admin, lab, proposal):
    at = f"proposals/{proposal['id']}"
    assert "<code>book_return</code>" in show(admin, "analysis-settings")
    viewer = api.as_operator(Role.VIEWER)
    assert "Start a trial" not in show(viewer, at)
    send(viewer, f"{at}/trial", 403), send(admin, f"{at}/trial", 422, repeats="many")
    lab.name_key(monthly_cost_cap_eur=None)
    assert all("has no monthly cap" in show(admin, page) for page in (at, "analysis-settings"))


def test_a_trimmed_agent_shows_the_trial_that_it_came_from(api, admin, analyses, lab):
    analyses.only("leaner_agent")
    analyses.configure(min_turns=1)
    lab.heavy()
    lab.counts(), lab.counts()
    [trimmed] = analyses.proposals()
    page = show(admin, f"proposals/{trimmed['id']}")
    assert "Nothing broke" in page and "This trial measured 5 scenarios" in page
    assert trimmed["figures"]["candidate"]["run_id"] in page
    apply(api, trimmed)
    page = show(admin, f"proposals/{trimmed['id']}")
    assert "published as version 2" in page and "Out of date" not in page


@pytest.mark.parametrize("verb", ["apply", "accepted", "dismissed"])
def test_the_proof_panel_does_not_overtake_the_page_that_a_decision_leads_to(admin, proposal, verb):
    """It follows typing and polls, so it may ask between the decision and the page behind it."""
    at = f"proposals/{proposal['id']}"
    seen = re.search(r'name="seen" value="([^"]*)"', show(admin, at))[1]
    send(admin, at, do=verb, seen=seen)
    late = admin.client.post(f"/o/{admin.tenant_id}/{at}/proof?status=open", headers={"HX-Request": "true"})
    assert late.status_code == 200 and not {"HX-Refresh", "HX-Redirect"} & set(late.headers)


def test_a_proposal_stays_in_view_when_its_proof_publishes_it(admin, analyses, open_page, proposal):
    analyses.configure(prove_automatically=True, apply_level={"agent_version": "publish"})
    analyses.api.post("/improvements/analyses", expect=202)
    analyses_work()
    page = open_page(admin, "proposals?check=failing_tool")
    expect(page.locator("#proof")).to_contain_text("steps played")
    work()
    expect(page.get_by_text("An analysis applied this without review.")).to_be_visible()
    assert page.url.endswith(f"/proposals/{proposal['id']}?check=failing_tool")
