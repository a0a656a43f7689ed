"""From an empty organisation to a first run, by following what each page offers, without a mouse."""

from playwright.sync_api import expect

from tests.support.pages import accessibility_faults
from tests.support.running import scenario, work


def test_each_page_leads_to_the_next_step_until_the_first_run(admin, server, open_page):
    page = open_page(admin)

    def follow(role, name, within=page):
        with page.expect_navigation():
            within.get_by_role(role, name=name, exact=True).press("Enter")

    def fill(**fields):
        for label, text in fields.items():
            page.get_by_label(label, exact=True).fill(text)

    guide = page.locator(".notice", has_text="to a first run")
    follow("link", "Add a model")
    fill(**{"Name": "small", "Base URL": server.url})
    follow("button", "Save")

    follow("link", "Add an agent", guide)
    follow("link", "It runs here")
    fill(Name="shop", Instructions="You answer for a shop.")
    follow("button", "Save and try")
    follow("button", "Publish")

    follow("link", "New suite", guide)
    fill(Name="Refunds")
    follow("button", "Create suite")
    fill(**{"Title": "Double charge", "The user says": "Can I get a refund?"})
    page.get_by_text("Add check").press("Enter")
    for _ in range(3):
        page.keyboard.press("ArrowUp")
    page.keyboard.press("Enter")
    expect(page.get_by_role("group", name="Polite tone")).to_be_visible()
    follow("button", "Review and publish")
    follow("button", "Publish")

    expect(guide).to_contain_text("Step 4 of 4")
    assert accessibility_faults(page) == []
    follow("link", "Start a run", guide)
    follow("button", "Start the run")
    work()
    expect(page.locator("#run-status")).to_have_text("Passed")


def test_a_suite_without_a_key_is_offered_one_on_the_way_to_a_run(api, admin, build, suites, open_page):
    suite = suites.make(build.agent(), scenario("Hi"))
    api.patch(f"/evaluations/{suite['id']}", {"run_as_key_id": None})
    page = open_page(admin)
    page.get_by_role("link", name="Start a run").click()
    page.get_by_role("link", name="Choose a key in its settings").click()
    page.get_by_role("button", name="Save").click()
    page.locator(".notice").get_by_role("link", name="Start a run").click()
    page.get_by_role("button", name="Start the run").click()
    expect(page.locator("#run-status")).to_have_text("Queued")
