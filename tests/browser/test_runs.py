"""Starting, following, reviewing and comparing runs in a real browser."""

import json
import threading

from playwright.sync_api import expect

from tests.support.grids import DOWN, held, questions
from tests.support.pages import accessibility_faults
from tests.support.running import contains, scenario, step, working

POLITE = {"kind": "polite_tone"}


def test_a_run_is_started_and_fills_in_live_behind_an_open_step(
    api, admin, suites, obedient, answers, open_page
):
    release = threading.Event()
    answers["q2"] = held(release, "no")
    suite = suites.make(obedient, *questions(3), run_as_key_id=api.key_id)
    page = open_page(admin, f"suites/{suite['id']}")
    page.locator(".page-header").get_by_role("link", name="Start a run").click()
    page.get_by_label("Repeats").fill("2")
    expect(page.locator("#estimate td").nth(1)).to_have_text("6")
    expect(page.get_by_label("Repeats")).to_be_focused()
    assert accessibility_faults(page) == []
    page.get_by_role("button", name="Start the run").click()
    expect(page.locator("#run-status")).to_have_text("Queued")
    with working():
        expect(page.locator("#c1-0")).to_have_text("2/2")
        expect(page.locator("#c2-0")).to_have_text("")
        page.locator("#c1-0").click()
        expect(page.get_by_role("dialog")).to_contain_text("q1")
        release.set()
    expect(page.locator("#run-status")).to_have_text("Failed")
    expect(page.locator("#c2-0")).to_have_text("0/2")
    expect(page.get_by_role("dialog")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator("#c1-0")).to_be_focused()
    assert "/steps/" not in page.url
    assert accessibility_faults(page) == []
    page.get_by_role("link", name="With failures").click()
    expect(page.locator(".run-grid tbody th")).to_have_text(["Question 2"])


def test_a_judge_is_overruled_by_keyboard(admin, build, suites, obedient, open_page):
    judge = build.model(script=lambda body: json.dumps({"score": 0.2, "reason": "Too curt."}))
    run = suites.run(suites.make(obedient, scenario("Hello", step("Why?", POLITE)), judge_model=judge))
    page = open_page(admin, f"runs/{run['id']}")
    page.get_by_role("link", name="A scenario").focus()
    for key in ("ArrowRight", "Enter"):
        page.keyboard.press(key)
    drawer = page.get_by_role("dialog")
    expect(drawer).to_contain_text("Step 1 of 2")
    page.keyboard.press("ArrowRight")
    drawer.get_by_text("Review the judge").press("Enter")
    drawer.get_by_role("button", name="Overrule: it passes").press("Enter")
    expect(drawer).to_contain_text("Say why you overrule the judge.")
    assert accessibility_faults(page) == []
    drawer.get_by_label("Note").fill("Short is not rude.")
    drawer.get_by_role("button", name="Overrule: it passes").press("Enter")
    expect(drawer.locator("blockquote")).to_contain_text("Short is not rude.")
    expect(page.locator("#c0-1")).to_have_attribute("aria-label", "Step 2 · Passed · Overruled")
    expect(page.locator("#run-summary")).to_contain_text("100% after review")
    expect(page.locator("#count-failed")).to_have_text("0")
    assert page.url.endswith(run["id"])


def test_a_list_follows_its_runs_and_compares_two(admin, suites, obedient, answers, open_page):
    suite = suites.make(obedient, *questions(10), scenario(step("down", contains("ok"))))
    suites.run(suite)
    answers.update({f"q{n}": "no" for n in range(9)}, down=DOWN)
    later = suites.start(suite)
    page = open_page(admin, "runs")
    suites.finish(later)
    expect(page.locator(f"#{later['id']}")).to_contain_text("Failed")
    for box in page.get_by_role("checkbox").all():
        box.check()
    assert accessibility_faults(page) == []
    page.get_by_role("button", name="Compare two ticked runs").click()
    expect(page.get_by_role("heading", name="The candidate is worse")).to_be_visible()
    assert accessibility_faults(page) == []
    page.get_by_role("link", name="Conversation", exact=True).first.click()
    expect(page.get_by_role("dialog")).to_contain_text("q0")
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Swap").click()
    expect(page.get_by_role("heading", name="The candidate is better")).to_be_visible()
