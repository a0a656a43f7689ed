from playwright.sync_api import expect


def test_a_newer_look_up_replaces_a_slow_one_which_would_undo_the_typed_rate(admin, server, open_page):
    page = open_page(admin, "models/new")
    page.route(lambda url: "name=gpt" in url and "base_url=http" not in url, lambda never_answered: None)
    page.get_by_label("Name", exact=True).fill("gpt-4o-mini")
    page.get_by_label("Base URL").fill(server.url)
    page.keyboard.press("Tab")
    page.get_by_label("Euros to the dollar").fill("0.5")
    page.get_by_role("button", name="Use these prices").click()
    expect(page.get_by_label("Output")).to_have_value("0.3")
