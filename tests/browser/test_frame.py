"""The console's frame, and the pages about people and the organisation, in a real browser."""

from playwright.sync_api import expect

from tenants.operators.setup import setup_path
from tests.support.pages import accessibility_faults
from tests.support.running import work


def test_a_newcomer_sets_up_invites_and_signs_in_by_keyboard(open_page):
    page = open_page(None, setup_path())
    assert accessibility_faults(page) == []
    for text in ("Team", "First", "first@example.com", "correct horse battery", "correct horse battery"):
        page.keyboard.press("Tab")
        page.keyboard.type(text)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Four steps to a first run")).to_be_visible()
    assert accessibility_faults(page) == []

    page.get_by_role("link", name="Members").press("Enter")
    page.get_by_role("link", name="Invite someone").press("Enter")
    page.get_by_label("E-mail address").fill("second@example.com")
    page.keyboard.press("Control+Enter")
    expect(page.locator("pre")).to_contain_text("/join/")
    assert accessibility_faults(page) == []

    page.locator(".account summary").press("Enter")
    page.get_by_role("button", name="Sign out").press("Enter")
    page.get_by_label("E-mail address").fill("first@example.com")
    page.get_by_label("Password").fill("correct horse battery")
    assert accessibility_faults(page) == []
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Home")).to_be_visible()


def test_the_sidebar_fits_a_laptop_and_opens_from_a_tablets_menu(admin, open_page):
    page = open_page(admin, viewport={"width": 1280, "height": 750})
    settings = page.get_by_role("link", name="Settings", exact=True)
    expect(settings).to_be_in_viewport(ratio=1)
    page.set_viewport_size({"width": 1280, "height": 500})
    with page.expect_navigation():
        settings.click()
    expect(settings).to_be_in_viewport(ratio=1)
    page.set_viewport_size({"width": 768, "height": 1024})
    expect(settings).to_be_hidden()
    page.get_by_role("button", name="Menu").click()
    expect(settings).to_be_visible()


def test_a_filter_keeps_the_focus_while_the_arrow_keys_move_through_it(admin, open_page):
    page = open_page(admin, "usage/lines")
    page.get_by_label("Kind").focus()
    for kind in ("model_tokens", "improvement_analysis"):
        with page.expect_navigation():
            page.keyboard.press("ArrowDown")
        assert f"kind={kind}" in page.url


def test_deleting_asks_first(api, admin, open_page):
    key = api.with_key()
    page = open_page(admin, f"keys/{key.key_id}")
    page.get_by_role("button", name="Delete").click()
    page.keyboard.press("Escape")
    key.get("/organisation")
    page.get_by_role("button", name="Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_text("The key is deleted.")).to_be_visible()
    key.get("/organisation", expect=401)


def test_theme_and_language_last_and_times_are_local(api, admin, open_page):
    api.with_key(expires_at="2099-01-01T23:30:00Z")
    page = open_page(admin, "keys", timezone_id="Europe/Amsterdam")
    expect(page.locator("time")).to_have_text("2 Jan 2099, 00:30")
    page.locator(".account summary").click()
    page.get_by_role("button", name="Dark").click()
    page.get_by_role("button", name="NL", exact=True).click()
    expect(page.locator("html")).to_have_attribute("lang", "nl")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_a_lost_connection_shows_until_polling_works_again(admin, server, open_page):
    webhook = admin.post("/webhooks", {"url": server.route("/hook", lambda _: {})})
    page = open_page(admin, f"webhooks/{webhook['id']}")
    page.get_by_role("button", name="Send a test").click()
    expect(page.get_by_text("Pending")).to_be_visible()
    page.context.set_offline(True)
    expect(page.get_by_text("The server cannot be reached.")).to_be_visible()
    work()
    page.context.set_offline(False)
    expect(page.get_by_text("Delivered")).to_be_visible()
    expect(page.get_by_text("The server cannot be reached.")).to_be_hidden()
