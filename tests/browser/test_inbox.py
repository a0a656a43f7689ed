from playwright.sync_api import expect

from tests.support.detecting import call, plant
from tests.support.pages import accessibility_faults
from tests.support.running import work

HOURS = "Open Monday to Friday, 9:00 to 17:00."


def test_from_the_inbox_through_apply_to_publishing_the_draft(api, admin, build, analyses, open_page):
    agent = build.agent(name="support", instructions="Be brief.", tools=[build.tool("get_opening_hours")])
    plant(api, 25, "Can I come by?", call("get_opening_hours", HOURS), agent="support")
    analyses.only("repeated_first_call")
    page = open_page(admin, "analyses")
    page.get_by_role("button", name="Analyse now").click()
    expect(page.get_by_text("waiting for a worker")).to_be_visible()
    work()
    expect(page.locator("#status")).to_have_text("Completed")
    page.get_by_role("link", name="Open the inbox").click()
    expect(page.locator("#difference")).to_contain_text(HOURS)
    assert accessibility_faults(page) == []

    page.keyboard.press("e")
    expect(page.get_by_label("Add to the instructions")).to_be_focused()
    page.keyboard.press("Control+End")
    page.keyboard.insert_text(" Closed on holidays.")
    expect(page.locator("#difference")).to_contain_text("Closed on holidays.")
    page.keyboard.press("Escape")
    page.keyboard.press("p")
    expect(page.get_by_role("link", name="Review and publish")).to_be_visible()
    assert api.get(f"/agents/{agent['id']}")["instructions"] == "Be brief."

    with page.expect_navigation():
        page.keyboard.press("v")
    page.get_by_role("button", name="Publish").click()
    expect(page.get_by_text("Version 2 is published.")).to_be_visible()
    instructions = api.get(f"/agents/{agent['id']}")["instructions"]
    assert HOURS in instructions and instructions.endswith("Closed on holidays.")


def test_the_keyboard_moves_and_decides_and_an_edit_outlasts_a_look_elsewhere(admin, desk, open_page):
    def press(key):
        with page.expect_navigation():
            page.keyboard.press(key)

    desk.plant({"instructions_addition": "Ask <PERSON_1>."}, key="first", impact=9)
    desk.propose(key="second", impact=1)
    page = open_page(admin, "proposals")
    page.get_by_label("<PERSON_1>").fill("the desk")
    page.keyboard.press("Escape")
    press("j")
    page.keyboard.press("n")
    page.keyboard.type("Known and paid for")
    page.keyboard.press("Escape")
    press("d")
    expect(page.locator("#difference")).to_contain_text("Ask the desk.")
    press("a")
    assert [(each["status"], each["note"]) for each in desk.analyses.proposals("")] == [
        ("accepted", None),
        ("dismissed", "Known and paid for"),
    ]


def test_the_settings_are_saved_and_their_pages_are_accessible(api, admin, desk, open_page):
    page = open_page(admin, "analysis-settings")
    page.get_by_label("Always replace").fill("order")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("The settings are saved.")).to_be_visible()
    assert accessibility_faults(page) == []
    page.get_by_role("link", name="What the model reads").click()
    expect(page.locator(".sent mark").first).to_have_text("<TERM_1>")
    assert accessibility_faults(page) == []
