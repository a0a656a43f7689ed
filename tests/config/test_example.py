"""`trialcore serve --demo`, as a newcomer meets it."""

from playwright.sync_api import expect

from tests.support.instance import eventually


def test_the_example_shows_a_real_failure_and_a_real_proof_and_keeps_them(instances, chromium):
    instance = instances().start("--demo")
    page = chromium.new_page()
    page.goto(instance.example_link())
    run = page.url
    assert "version 1: passed, 26 of 26" in instance.output
    assert "version 2: failed, 17 of 26" in instance.output
    expect(page.locator("main")).to_contain_text("Failed")

    page.get_by_role("link", name="Inbox").click()
    proved = page.locator("a[href*='/proposals/']", has_text="get_shop_info")
    eventually(lambda: page.reload() and proved.count())
    proved.first.click()
    expect(page.locator("#proof")).to_contain_text("No step regressed", timeout=60_000)

    assert instance.stop() == 0
    instance.env["CORE_PUBLIC_URL"] = public = f"http://localhost:{instance.port}"
    page.goto(instance.start("--demo").example_link())
    assert page.url == run.replace(instance.url, public)
    page.close()
