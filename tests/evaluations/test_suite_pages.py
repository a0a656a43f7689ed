import html
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import strategies as st

from evaluations.editor.forms import ScenarioForm, base_written
from evaluations.editor.reading import scenario_read
from evaluations.editor.values import untyped
from evaluations.suites.scenarios import Scenario
from tenants.errors import Invalid
from tenants.operators.roles import Role
from tests.support.pages import send, show
from tests.support.running import contains, scenario, step

TEXTS = st.text('ab 7\n"<é', max_size=4)
PLAIN = TEXTS | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
VALUES = st.recursive(
    PLAIN, lambda v: st.lists(v, max_size=2) | st.dictionaries(TEXTS, v | st.none(), max_size=2)
)
NAMES = st.sampled_from(["a", "b_1"])
ARGUMENTS = st.none() | st.dictionaries(NAMES, VALUES | st.none(), min_size=1)
MOCKS = st.lists(st.fixed_dictionaries({"arguments": ARGUMENTS, "result": VALUES | st.none()}), max_size=2)


@pytest.fixture
def suite(api, build, suites):
    return suites.make(build.agent(), scenario("Hello", title="<i>One</i>"), run_as_key_id=api.key_id)


def seen_on(page):
    return html.unescape(re.search(r'name="seen" value="(.*?)"', page)[1])


@given(st.dictionaries(NAMES, PLAIN), st.dictionaries(NAMES, MOCKS), ARGUMENTS)
def test_opening_a_scenario_and_saving_it_changes_nothing(variables, mocks, arguments):
    checks = contains(" 007 "), {"kind": "must_use_tool", "expected": "a", "arguments": arguments}
    written = scenario(
        step("Hi", *checks) | {"id": "evt_1"}, id="evs_1", variables=variables, tool_mocks=mocks
    )
    stored = Scenario.parse(written).document()
    assert repr(scenario_read(ScenarioForm.of(stored))) == repr(stored)


def test_a_viewer_reads_a_suite_and_changes_nothing(api, admin, suite):
    viewer, at = api.as_operator(Role.VIEWER), f"suites/{suite['id']}"
    admin.post(f"/evaluations/{suite['id']}/scenarios", scenario("Drafted"))
    for page in (at, f"{at}/versions/2", f"{at}/versions/3?whole"):
        assert "&lt;i&gt;One" in show(viewer, page)
    for page in ("suites/new", f"{at}/edit", f"{at}/settings"):
        show(viewer, page, expect=403)
    for action in ("delete", "versions/3/publish", "versions/3/discard", "versions/1/restore"):
        send(viewer, f"{at}/{action}", expect=403)


def test_the_page_publishes_only_what_was_read_and_asks_for_a_side_in_a_conflict(api, admin, suite):
    [written], at = suite["scenarios"], f"suites/{suite['id']}/versions/3"
    path = f"/evaluations/{suite['id']}/scenarios/{written['id']}"
    admin.put(path, written | {"title": "Drafted"})
    read = show(admin, at)
    api.put(path, written | {"title": "Meanwhile"})
    send(admin, f"{at}/publish", seen=seen_on(read), prefer="draft")
    assert api.get(path)["title"] == "Meanwhile"
    read = show(admin, at)
    assert "<del><mark>Meanwhile</mark></del><ins><mark>Drafted</mark></ins>" in read
    send(admin, f"{at}/publish", seen=seen_on(read), prefer="draft")
    assert api.get(path)["title"] == "Drafted"


def test_settings_take_effect_at_once_and_the_judge_goes_into_a_draft(api, admin, build, suite):
    fields = {"name": "Renamed", "agents": suite["agents"], "judge_model": build.model()}
    send(admin, f"suites/{suite['id']}/settings", **fields)
    published, draft = (
        api.get(f"/evaluations/{suite['id']}"),
        admin.get(f"/evaluations/{suite['id']}/versions/3"),
    )
    assert (published["name"], published["judge_model"]) == ("Renamed", None)
    assert (draft["status"], draft["judge_model"]) == ("draft", fields["judge_model"])


@pytest.mark.parametrize(
    "fields",
    [
        {"do": "add:title"},
        {"do": "up:steps.9"},
        {"do": "add:variables:list:a"},
        {"steps.0.checks": "[1"},
        {"base": "x"},
    ],
)
def test_a_form_that_the_editor_did_not_make_is_refused(admin, suite, fields):
    at = f"suites/{suite['id']}/edit?scenario=evs_1"
    base = re.search(r'name="base" value="(.*?)"', show(admin, at))[1]
    send(admin, at, expect=400, **{"id": "evs_1", "base": base, "steps.0.input": "Hi"} | fields)


def test_a_large_suite_is_paged_and_searched_in_as_many_queries_as_a_small_one(
    api, admin, build, suite, settings
):
    settings.MAX_SCENARIOS, at = 200, f"suites/{suite['id']}"

    def queries():
        with CaptureQueriesContext(connection) as made:
            for page in ("suites", at, f"{at}/versions", f"{at}/edit?scenario={suite['scenarios'][0]['id']}"):
                show(admin, page)
        return len(made)

    queries()
    few, many = queries(), [scenario(f"Order {n}?", title=f"Case {n}.") for n in range(120)]
    agents = [*suite["agents"], build.agent()["id"]]
    api.post(
        f"/evaluations/{suite['id']}/versions", {"agents": agents, "scenarios": suite["scenarios"] + many}
    )
    assert queries() == few
    assert [show(admin, f"{at}?{q}").count(">Case ") for q in ("", "page=3", "q=order+77")] == [49, 21, 1]


def test_long_changes_are_spread_over_more_pages(admin, build, suites):
    suite = suites.make(build.agent(), *[scenario("x" * 90_000, title="Long")] * 3)
    pages = [show(admin, f"suites/{suite['id']}/versions/2?page={number}") for number in (1, 2)]
    assert [page.count("Title: Long") for page in pages] == [2, 1]


def test_removing_a_scenario_does_not_take_along_what_someone_else_saved_in_it(admin, suite):
    first, path = suite["scenarios"][0], f"/evaluations/{suite['id']}/scenarios"
    admin.post(path, scenario("Opens the draft"))
    at, opened = f"suites/{suite['id']}/edit?draft=3", admin.get(f"{path}/{first['id']}")
    del opened["object"]
    form = {"id": first["id"], "base": base_written(opened), "do": "delete"}
    theirs = admin.put(f"{path}/{first['id']}", first | {"title": "Theirs"})
    assert "Someone else changed" in send(admin, at, expect=422, **form).text
    assert admin.get(f"{path}/{first['id']}") == theirs
    send(admin, at, **form | {"base": base_written(opened | {"title": "Theirs"})})
    admin.get(f"{path}/{first['id']}", expect=404)


def test_a_number_may_have_a_decimal_comma_unless_it_could_mark_thousands():
    assert [untyped("number", text) for text in ("0,7", "-2,50", "0,001", "1.125")] == [
        0.7,
        -2.5,
        0.001,
        1.125,
    ]
    with pytest.raises(ValueError, match="Write a number"):
        untyped("number", "1,000")


def test_an_empty_json_answer_of_a_mock_is_not_taken_for_null():
    mocks = [{"tool": "find", "type": "json"}]
    form = ScenarioForm(id="evs_1", title="A", steps=[{"input": "Hi"}], mocks=mocks)
    with pytest.raises(Invalid, match=r"mocks\.0\.value"):
        scenario_read(form)
