from playwright.sync_api import expect

from tests.support.pages import accessibility_faults


def test_from_a_url_to_a_published_agent(api, admin, server, open_page):
    url = server.route("/chat", lambda request: {"data": {"reply": f"Re: {request.body['message']}"}})
    page = open_page(admin, "agents/new")
    page.get_by_role("link", name="Any JSON API").click()
    page.get_by_label("Name", exact=True).fill("Shop")
    page.get_by_label("URL").fill(url)
    page.get_by_role("button", name="Save and try").click()

    def say(text):
        page.get_by_label("Message").fill(text)
        page.keyboard.press("Control+Enter")

    say("Hello")
    expect(page.get_by_role("log")).to_contain_text("data.reply")
    expect(page.get_by_label("Message")).to_have_value("Hello")
    assert accessibility_faults(page) == []

    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Where the answer is").fill("data.reply")
    page.get_by_role("button", name="Save and try").click()
    for text in ("One", "Two"):
        say(text)
        expect(page.locator(".message.assistant").last).to_contain_text(f"Re: {text}")
        expect(page.get_by_label("Message")).to_have_value("")
    assert server.requests[-1].body["thread_id"] == server.requests[-2].body["thread_id"]
    page.get_by_role("button", name="Publish").click()
    expect(page.get_by_text("Version 1 is published.")).to_be_visible()
    assert api.list("/agents")[0]["endpoint"]["answer_path"] == "data.reply"


def test_a_known_model_gets_its_prices_and_is_tested(api, admin, server, open_page):
    page = open_page(admin, "models/new")
    page.get_by_label("Base URL").fill(server.url)
    page.get_by_label("Name", exact=True).fill("gpt-4o-mini")
    page.keyboard.press("Tab")
    page.get_by_label("Euros to the dollar").fill("0.5")
    page.get_by_role("button", name="Use these prices").click()
    expect(page.get_by_label("Output")).to_have_value("0.3")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Test").click()
    expect(page.locator("#tested")).to_contain_text("gpt-4o-mini answered")
    assert api.list("/models")[0]["input_price_eur"] == 0.075
