import re

import pytest
from playwright.sync_api import expect

from tenants.operators.roles import Role
from tests.support.pages import accessibility_faults
from tests.support.running import contains, scenario, step, work


class Editor:
    def __init__(self, page):
        self.page = page

    def input(self, name):
        return self.page.locator(f'[name="{name}"]')

    def type(self, inputs):
        for name, text in inputs.items():
            self.input(name).fill(text)

    def press(self, action):
        """Press the button for an action, in its menu if it has one, and wait for the new form."""
        button = self.page.locator(f'button[value="{action}"]:not([hidden])')
        button.evaluate("(button) => button.closest('details')?.setAttribute('open', '')")
        self.page.evaluate("document.getElementById('scenario').dataset.old = ''")
        button.click()
        if button.count() and self.page.locator("#confirm[open]").count():
            self.page.locator("#confirm [value=yes]").click()
        self.page.wait_for_selector("main:not(:has([data-old]), .htmx-added, .htmx-settling)")
        self.page.wait_for_load_state()

    def kept(self):
        expect(self.page.locator("#kept")).to_contain_text("Kept for you")


@pytest.fixture
def suite(api, build, suites):
    first = scenario(step("Where is my parcel?", contains("parcel")), "Thanks", title="Parcel")
    return suites.make(build.agent(), first, scenario("Hello", title="Greeting"), run_as_key_id=api.key_id)


@pytest.fixture
def edit(open_page, admin, suite):
    return lambda who=admin, query="": Editor(open_page(who, f"suites/{suite['id']}/edit{query}"))


def newest(admin, suite):
    return admin.list(f"/evaluations/{suite['id']}/versions")[-1]


def test_a_whole_scenario_is_written_without_json(admin, suite, edit):
    editor = edit()
    editor.page.get_by_role("link", name="Add scenario").click()
    editor.type({"title": "Refund", "steps.0.input": "Charged twice.\nHelp?"})
    editor.press("add:steps.0.checks:must_use_tool")
    expect(editor.input("steps.0.checks.0.expected")).to_be_focused()
    editor.press("add:steps.0.checks.0.arguments")
    editor.press("add:steps.0.checks:polite_tone")
    editor.input("steps.0.checks.1.required").uncheck()
    editor.input("steps.0.checks.0.arguments.0.type").select_option("number")
    at = "steps.0.checks.0"
    editor.type(
        {f"{at}.expected": "refund", f"{at}.arguments.0.name": "order", f"{at}.arguments.0.value": "7"}
    )
    for action in ("up:steps.0.checks.1", "copy:steps.0", "add:variables", "add:mocks", "add:simulation"):
        editor.press(action)
    editor.type({"steps.1.input": "First", "variables.0.name": "code", "variables.0.value": "007"})
    editor.type({"mocks.0.tool": "refund", "mocks.0.value": "done"})
    editor.type({"simulation.persona": "Hurried", "simulation.goal": "Money back"})
    for action in ("up:steps.1", "remove:steps.0.checks.1", "save"):
        editor.press(action)

    written = newest(admin, suite)["scenarios"][-1]
    assert [each["input"] for each in written["steps"]] == ["First", "Charged twice.\nHelp?"]
    polite = {"kind": "polite_tone", "required": False, "threshold": 0.7, "context": "turn"}
    tool = {"kind": "must_use_tool", "required": True, "expected": "refund", "arguments": {"order": 7}}
    assert [each["checks"] for each in written["steps"]] == [[polite], [polite, tool]]
    assert written["variables"] == {"code": "007"}
    assert written["tool_mocks"] == {"refund": [{"arguments": None, "result": "done", "error": None}]}
    assert written["simulation"] == {"persona": "Hurried", "goal": "Money back", "max_turns": 6, "checks": []}


def test_a_refusal_shows_at_its_input_and_survives_a_closed_tab(admin, suite, edit):
    editor = edit()
    editor.press("add:steps.1.checks:matches_pattern")
    editor.type(
        {"title": "Lost parcel", "steps.1.checks.0.pattern": r"\d+", "steps.1.checks.0.max_match": "9"}
    )
    editor.press("save")
    expect(editor.input("steps.1.checks.0.max_match")).to_be_focused()
    expect(editor.input("steps.1.checks.0.max_match")).to_have_accessible_description(
        re.compile("any length")
    )
    with editor.page.expect_response("**/keep"):
        editor.type({"steps.0.input": "\n</textarea> half a thought"})
    editor.page.close()
    assert newest(admin, suite)["status"] == "published"

    editor = edit()
    expect(editor.input("steps.0.input")).to_have_value("\n</textarea> half a thought")
    editor.type({"steps.1.checks.0.pattern": r"\d{9}"})
    editor.page.keyboard.press("Control+Enter")
    expect(editor.page.get_by_text("Saved in the draft.")).to_be_visible()
    assert newest(admin, suite)["scenarios"][0]["title"] == "Lost parcel"
    expect(editor.page.get_by_text("Unsaved", exact=True)).to_have_count(0)


def test_typing_is_kept_when_a_link_is_followed_at_once_or_the_network_drops(edit):
    editor = edit()
    editor.page.context.set_offline(True)
    editor.type({"title": "Offline"})
    expect(editor.page.locator("#kept")).to_contain_text("Not kept")
    editor.page.context.set_offline(False)
    editor.page.get_by_role("link", name="Greeting").click()
    editor.page.get_by_role("link", name="Parcel Unsaved").click()
    expect(editor.input("title")).to_have_value("Offline")
    editor.press("revert")
    expect(editor.input("title")).to_have_value("Parcel")


def test_two_people_editing_one_draft_lose_nothing(api, admin, suite, edit):
    one = edit()
    one.type({"description": "Started"})
    one.press("save")
    other = edit(api.as_operator(Role.EDITOR), "?draft=3")
    one.type({"title": "One's title", "steps.0.input": "One's question"})
    one.press("save")
    other.press("add:steps")
    other.type({"title": "Other's title", "steps.2.input": "Other's step"})
    other.press("save")
    expect(other.page.locator(".diff")).to_contain_text("One's title")
    other.press("ours")
    expect(other.input("steps.0.input")).to_have_value("One's question")

    draft = newest(admin, suite)
    assert (draft["version"], draft["scenarios"][0]["title"]) == (3, "Other's title")
    assert [s["input"] for s in draft["scenarios"][0]["steps"]] == [
        "One's question",
        "Thanks",
        "Other's step",
    ]

    other.type({"description": "Typed while it was published"})
    admin.post(f"/evaluations/{suite['id']}/versions/3/publish", {})
    other.press("save")
    draft = newest(admin, suite)
    assert (draft["version"], draft["status"]) == (4, "draft")
    assert draft["scenarios"][0]["description"] == "Typed while it was published"


def test_scenarios_are_duplicated_moved_and_removed(admin, suite, edit):
    editor = edit()
    editor.press("duplicate")
    expect(editor.input("title")).to_have_value("Parcel (copy)")
    editor.press("bottom")
    assert [s["title"] for s in newest(admin, suite)["scenarios"]] == ["Parcel", "Greeting", "Parcel (copy)"]
    editor.page.get_by_role("link", name="Greeting").click()
    editor.press("delete")
    assert [s["title"] for s in newest(admin, suite)["scenarios"]] == ["Parcel", "Parcel (copy)"]


def test_a_suite_is_drafted_tried_published_run_and_compared(api, admin, build, open_page):
    build.agent(name="helpdesk")
    page = open_page(admin, "suites")
    page.get_by_role("link", name="New suite").click()
    page.get_by_label("Name").fill("Support")
    page.get_by_label("helpdesk").check()
    page.get_by_role("button", name="Create suite").click()

    editor = Editor(page)
    editor.press("add:steps.0.checks:contains_text")
    editor.type({"title": "Ticket", "steps.0.input": "My ticket?", "steps.0.checks.0.expected": "ticket"})
    editor.press("try")
    work()
    expect(page.locator(".reply .message")).to_contain_text("You said: My ticket?")
    expect(page.locator("#try")).to_contain_text("1 of 1 passed")
    assert api.list("/evaluations") == []

    page.get_by_role("button", name="Review and publish").click()
    expect(page.locator(".diff").last).to_contain_text("Contains text: “ticket”")
    page.get_by_role("button", name="Publish").click()
    expect(page.get_by_text("Version 1 is published.")).to_be_visible()
    [suite] = api.list("/evaluations")
    assert api.list(f"/evaluations/{suite['id']}/runs") == []

    def run(status):
        page.goto(suite_page)
        page.get_by_role("link", name="Start a run").first.click()
        page.get_by_role("button", name="Start the run").click()
        expect(page.locator("#run-status")).to_contain_text("Queued")
        work()
        expect(page.locator("#run-status")).to_contain_text(status)

    suite_page = page.url
    run("Passed")
    api.patch(f"/agents/{suite['agents'][0]}", {"model": build.model(script=lambda _: "No idea")})
    run("Failed")
    page.get_by_role("link", name="Compare").first.click()
    expect(page.locator(".verdict h2")).to_contain_text("cannot tell", ignore_case=True)
    expect(page.locator("article h2")).to_contain_text("Regressed")
    expect(page.locator(".answers .message")).to_contain_text(["You said: My ticket?", "No idea"])


def test_the_editor_offers_the_variables_that_the_agents_ask_for(api, admin, build, suite, edit):
    rules = {"type": "object", "properties": {"orders": {"type": "integer"}}, "required": ["orders"]}
    prompt = api.post("/prompts", {"name": "shop", "template": "{{ orders }}", "variables": rules})
    tool = build.tool("refund", variables={"region": {}, "token": {"secret": True}})
    api.patch(f"/agents/{suite['agents'][0]}", {"prompt": {"id": prompt["id"]}, "tools": [tool]})
    editor = edit()
    editor.press("try")
    work()
    expect(editor.page.locator(".reply .message").first).to_contain_text("variable orders has no value")
    expect(editor.page.get_by_role("button", name="token")).to_have_count(0)

    for action, text in [("add:variables:number:orders", "3"), ("add:tool_variables:text:region", "eu")]:
        editor.press(action)
        editor.page.keyboard.type(text)
    editor.press("save")
    written = newest(admin, suite)["scenarios"][0]
    assert (written["variables"], written["tool_variables"]) == ({"orders": 3}, {"region": "eu"})
    expect(editor.page.get_by_role("button", name="orders")).to_have_count(0)


def test_a_mock_answers_with_named_values(admin, suite, edit):
    editor = edit()
    editor.press("add:mocks")
    editor.input("mocks.0.type").select_option("fields")
    expect(editor.input("mocks.0.value")).to_be_hidden()
    editor.press("add:mocks.0.fields")
    editor.input("mocks.0.fields.0.type").select_option("boolean")
    editor.type({"mocks.0.tool": "refund", "mocks.0.fields.0.name": "paid", "mocks.0.fields.0.value": "true"})
    editor.press("save")
    assert newest(admin, suite)["scenarios"][0]["tool_mocks"]["refund"][0]["result"] == {"paid": True}
    expect(editor.input("mocks.0.fields.0.name")).to_have_value("paid")
    assert accessibility_faults(editor.page) == []


def test_the_largest_scenario_shows_one_steps_checks_at_a_time_and_keeps_the_rest(api, admin, suite, edit):
    checks = [contains('"quoted"\n<b>', required=False), *[{"kind": "max_latency", "max_seconds": 5}] * 15]
    path = f"/evaluations/{suite['id']}/scenarios/{suite['scenarios'][0]['id']}"
    written = api.put(path, scenario(*[step("Hello", *checks)] * 32))
    editor = edit()
    expect(editor.page.locator(".rule")).to_have_count(16)
    editor.press("open:steps.20.checks.0")
    editor.type({"steps.20.checks.1.max_seconds": "soon"})
    editor.press("open:steps.3.checks.0")
    editor.press("save")
    expect(editor.input("steps.20.checks.1.max_seconds")).to_be_focused()
    editor.type({"steps.20.checks.1.max_seconds": "9"})
    editor.press("save")
    written["steps"][20]["checks"][1]["max_seconds"] = 9
    assert admin.get(path) == written
