import io
import json
import zipfile
from datetime import date

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluations.files.identities import ids_fill
from evaluations.files.schemas import SuiteFile
from evaluations.files.writing import suite_write
from tenants.errors import Conflict, Refusal, TooLarge
from tests.support.files import read, refusal, scenarios, workbook

STEP = "scenarios:\n- title: A\n  steps:\n  - input: Hello\n"
CLEAN = (
    "scenario,input,contains_text,max_latency\n"
    'Refund,"Charged 1,50; twice",007,2.5\nRefund,Merci é,,\nHours,Open?,9,3\n'
)
ROWS = [
    ["scenario", "input", "contains_text", "max_latency"],
    ["Refund", "Charged 1,50; twice", "007", 2.5],
    ["Refund", "Merci é", None, None],
    ["Hours", "Open?", 9, 3],
]
EXPECTED = [
    {
        "title": "Refund",
        "steps": [
            {
                "input": "Charged 1,50; twice",
                "checks": [
                    {"kind": "contains_text", "expected": "007"},
                    {"kind": "max_latency", "max_seconds": 2.5},
                ],
            },
            {"input": "Merci é"},
        ],
    },
    {
        "title": "Hours",
        "steps": [
            {
                "input": "Open?",
                "checks": [
                    {"kind": "contains_text", "expected": "9"},
                    {"kind": "max_latency", "max_seconds": 3},
                ],
            }
        ],
    },
]
SEMICOLONS = (
    "Title;Input;Contains Text;MAX-LATENCY\r\n"
    'Refund;"Charged 1,50; twice";007;2,5\r\n;Merci é;;\r\nHours;Open?;9;3'
)


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        SEMICOLONS.encode("utf-8-sig"),
        f"sep=;\r\n{SEMICOLONS}",
        SEMICOLONS.replace(";", "\t").replace("50\t", "50;").encode("utf-16"),
        "Support tests, January,,\n,,,\n" + CLEAN.replace("\nHours", "\n\n,,,\n Hours "),
        CLEAN.replace("\n", ",,\r"),
        CLEAN.replace(",2.5", ",2.5E+00").replace(",3\n", ",3E+00\n"),
    ],
)
def test_a_csv_as_people_save_it_gives_the_same_suite(data):
    parsed = read("suite.csv", data)
    assert scenarios(parsed) == EXPECTED
    assert all(notice.level == "info" for notice in parsed.notices)


def test_a_workbook_gives_the_same_suite_under_a_title_and_after_a_cover_sheet():
    parsed = read("suite.xlsx", workbook([["Read me"]], [["Support tests"], [], *ROWS]))
    assert scenarios(parsed) == EXPECTED
    assert [notice.place for notice in parsed.notices] == [
        "suite.xlsx [Sheet1], row 1",
        "suite.xlsx [Sheet], row 1",
    ]


def test_a_workbooks_numbers_are_read_as_shown_and_its_dates_are_reported():
    book = openpyxl.Workbook()
    book.active.append(["input", *["contains_text"] * 4])
    book.active.append(["Hi", 7, 1.5, 0.15, date(2027, 1, 31)])
    for cell, shown in zip(book.active[2][1:], ["000", "0.00", "0%"], strict=False):
        cell.number_format = shown
    book.save(output := io.BytesIO())
    parsed = read("suite.xlsx", output.getvalue())
    assert [check.expected for check in parsed.suite.scenarios[0].steps[0].checks] == [
        "007",
        "1.50",
        "15%",
        "2027-01-31",
    ]
    assert "E2 holds a date" in parsed.notices[0].message


def test_a_workbooks_format_never_rounds_a_number_or_goes_unreported():
    book = openpyxl.Workbook()
    book.active.append(["input", "max_cost", "contains_text"])
    book.active.append(["Hi", 0.004, 5])
    book.active["B2"].number_format, book.active["C2"].number_format = "0.00", '"$"#,##0.00'
    book.save(output := io.BytesIO())
    parsed = read("suite.xlsx", output.getvalue())
    cost, text = scenarios(parsed)[0]["steps"][0]["checks"]
    assert (cost["max_eur"], text["expected"]) == (0.004, "5")
    assert [notice.message[:2] for notice in parsed.notices] == ["B2", "C2"]


def test_a_cell_may_hold_several_checks():
    text = 'input,check,polite_tone\nHi,"not_contains_text: a; b\nnot_contains_text: c; valid_json",WAAR\n'
    assert [list(check.values()) for check in scenarios(read("s.csv", text))[0]["steps"][0]["checks"]] == [
        ["not_contains_text", "a; b"],
        ["not_contains_text", "c"],
        ["valid_json"],
        ["polite_tone"],
    ]


@pytest.mark.parametrize("between", ["\n", " \n\n", "; ", ", "])
@pytest.mark.parametrize("kind", ["not_contains_text", "Not contains text", "NOT-CONTAINS-TEXT "])
def test_the_checks_in_a_cell_are_told_apart_however_they_are_spelt(kind, between):
    cell = between.join([f"{kind}: a", f"{kind}: b", "llm_judge: Short, polite tone", "valid_json"])
    checks = scenarios(read("s.csv", f'input,check\nHi,"{cell}"\n'))[0]["steps"][0]["checks"]
    assert [check.get("expected") for check in checks] == ["a", "b", "Short, polite tone", None]


def test_a_number_that_yaml_takes_for_a_comment_is_a_warning():
    (notice,) = read("s.yaml", f"{STEP}  - input: Bye # Ends it\n  - input: Café order #123?\n").notices
    assert (notice.level, notice.line) == ("warning", 6)


@pytest.mark.parametrize("check", ["not_contains_text, expected", "matches_pattern, max_match: 9, pattern"])
def test_a_yaml_block_leaves_no_line_break_in_a_check(check):
    fields = check.replace(", ", "\n      ")
    parsed = read("s.yaml", f"{STEP}    checks:\n    - kind: {fields}: >\n        secret\n")
    assert "secret" in scenarios(parsed)[0]["steps"][0]["checks"][0].values()


def test_a_whole_number_may_have_a_point_and_a_choice_a_capital():
    text = f"concurrency: 2.0\n{STEP}    checks: [{{kind: polite_tone, context: Conversation}}]\n"
    suite = read("s.yaml", text).suite
    assert (suite.concurrency, suite.scenarios[0].steps[0].checks[0].context) == (2, "conversation")


@pytest.mark.parametrize("text", ["input\nOne\nTwo\nOne\n", "scenario,input\n,One\n,Two\n,One\n"])
def test_rows_without_scenario_titles_are_each_a_scenario(text):
    assert [s["title"] for s in scenarios(read("suite.csv", text))] == ["One", "Two", "One"]


@pytest.mark.parametrize(
    ("heading", "name"),
    [
        ("VARIABLES.ORDER", "order"),
        ("Variables.Order", "order"),
        ("variables.ORDER", "ORDER"),
        ("Variables.orderId", "orderId"),
    ],
)
def test_a_variable_keeps_its_case_unless_the_whole_heading_changed(heading, name):
    parsed = read("suite.csv", f"input,{heading}\nHi,007\n")
    assert scenarios(parsed)[0]["variables"] == {name: "007"}
    assert bool(parsed.notices) == (name not in heading)


def test_json_with_a_comment_or_a_fence_is_told_so():
    assert "no comments" in refusal("suite.json", '// Mine\n{"name": "a"}')
    assert "Take out the ```" in refusal("suite.json", '```json\n{"name": "a"}\n```')


def test_a_column_that_is_not_carried_over_is_a_warning():
    (notice,) = read("suite.csv", "input,expected\nHi,Hello\n").notices
    assert (notice.level, notice.line) == ("warning", 1)
    assert "expected" in notice.message and "equals_text" in notice.message


@pytest.mark.parametrize(
    "written", ["007", "9223372036854775807", "1.50", "no", "True", "2027-01-31", "12:30", "1e3"]
)
def test_text_fields_keep_what_was_written(written):
    text = f"{STEP}    checks:\n    - kind: equals_text\n      expected: {written}\n"
    assert read("suite.yaml", text).suite.scenarios[0].steps[0].checks[0].expected == written


def test_yaml_may_use_other_letter_case_anchors_and_a_byte_order_mark():
    text = """\
x-polite: &polite {Kind: Polite Tone, Required: no}
Agents: shop
SCENARIOS:
  - Title: A
    Variables: {Zip: 007, count: 3}
    Steps:
      - Input: Hello
        Checks: [*polite, {<<: *polite, threshold: "0,8"}]
"""
    parsed = read("Support.YML", text.replace("\n", "\r\n").encode("utf-8-sig"))
    polite = {"kind": "polite_tone", "required": False}
    step = {"input": "Hello", "checks": [polite, polite | {"threshold": 0.8}]}
    assert scenarios(parsed) == [{"title": "A", "variables": {"Zip": "007", "count": 3}, "steps": [step]}]
    assert (parsed.suite.name, parsed.suite.agents) == ("Support", ["shop"])


@pytest.mark.parametrize(
    ("name", "data", "says"),
    [
        (
            "s.yaml",
            f"{STEP}    check:\n    - kind: polite_tone\n",
            "steps.0.check: s.yaml, line 5: Unknown field",
        ),
        (
            "s.yaml",
            f"{STEP}  variables:\n    checks:\n    - kind: polite_tone\n",
            "0.variables: s.yaml, line 5",
        ),
        (
            "s.yaml",
            f"{STEP}  variables:\n    x: .inf\n",
            "variables.x: s.yaml, line 6: Input should be a finite",
        ),
        ("s.yaml", f"{STEP}    input: Again\n", "line 5: input is given twice, first on line 4"),
        ("s.yaml", f"{STEP}    checks: [{{kind: contains}}]\n", "checks.0.kind: s.yaml, line 5"),
        ("s.yaml", f"{STEP}---\n{STEP}", "line 6: a second document"),
        ("s.yaml", "name: !!python/name:os.getcwd ''", "line 1: the tag"),
        ("s.yaml", "scenarios:\n\t- title: A", "spaces, not tabs"),
        ("s.yaml", "name: &a [*a]", "no anchor before it"),
        ("s.yaml", "name: " + "[" * 100 + "]" * 100, "nested more than 64"),
        (
            "s.yaml",
            "scenarios:\n" + "- {title: A, steps: [{input: B}]}\n" * 33,
            "line 34: the file has 33 scenarios",
        ),
        ("s.json", '{"scenarios": [],\n"models": [{"name": "m", "x": NaN}]}', "models.0.x: s.json, line 2"),
        ("s.json", '{"scenarios": [],\n"models": [{"name": "m", "x": 1e999}]}', "models.0.x: s.json, line 2"),
        ("s.json", '{"scenarios": [\n,]}', "line 2: this is not valid JSON"),
        ("s.json", "[" * 100_000, "not valid JSON"),
        ("s.csv", "input\ncafé".encode("cp1252"), "line 2: this is not UTF-8"),
        ("s.csv", 'input,max_latency\n\nHi,"1,500"', "row 3: Input should be a valid number, not “1,500”"),
        ("s.csv", "input,contains_text\nHi, there,x", "row 2: this row has more cells"),
        ("s.csv", 'input\n"Hi\nthere', "row 2: the quotes do not pair up"),
        ("s.csv", "scenario,input,variables.a\nA,Hi,1\nA,Bye,2", "row 3: a differs from row 2"),
        ("s.csv", "input,check\nHi,hello", "should start with a kind of check"),
        (
            "s.csv",
            "input,check\nHi,not_contains_text: a; not_contains: b",
            "“not_contains: b” should",
        ),
        ("s.csv", 'input,not_contains_text\nHi,"a\nb"', "row 2: not_contains_text has several lines"),
        ("s.csv", "prompt,answer\nHi,Hello", "no header row"),
        ("s.csv", "```csv\ninput\nHi\n```", "take out the ```"),
        ("s.csv", "scenario,input,scenario_id\nA,Hi,evs_1\nB,Bye,evs_1", "row 3: title differs from row 2"),
        ("s.csv", 'input,must_not_use_tool\nHi,"refund, delete"', "row 2: Name one tool"),
        ("s.csv", 'input,must_not_use_tool\nHi,"refund\ndelete"', "row 2: Name one tool"),
        ("s.csv", "input,must_not_use_tool\nHi,refund; delete", "row 2: Name one tool"),
        ("s.yaml", f"{STEP}  - input: Note: urgent\n", "Put text that holds a colon in quotes"),
        ("s.yaml", f'{STEP}  - input: "\\d"\n', "in single quotes"),
        ("s.yaml", f'{STEP}    checks: [{{kind: requires_pattern, pattern: "\\ba"}}]', "holds a backspace"),
        ("s.csv", "q,q,__expected\nHi,Bye,a", "“q” is the name of two columns"),
        ("s.yaml", f"{STEP}  tool_mocks:\n    refund:\n", "tool_mocks.refund: s.yaml, line 6"),
        ("s.yaml", "prompts: ['{{q}}']\ntests:\n- vars: {q: Hello, world}", "line 3: world has no value"),
        ("s.csv", " \n", "the file is empty"),
        ("s.xlsx", "input\nHi", "not a readable XLSX"),
        ("s.xlsx", workbook([["input"], ["=1+1"]]), "formula in A2 has no saved result"),
        ("s.xls", "x", "a suite is a .yaml"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_refusal_names_its_place_and_cause(name, data, says):
    assert says in refusal(name, data)


def test_aliases_that_expand_past_the_limit_are_refused():
    levels = "".join(f"x-{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]\n" for n in range(1, 10))
    with pytest.raises(TooLarge, match="expand"):
        read("s.yaml", f"x-0: &a0 word\n{levels}{STEP}")


def test_a_long_list_or_table_is_refused_before_its_end_is_read():
    with pytest.raises(TooLarge, match="line 2: this list has more than 10,000 items"):
        read("suite.yaml", "scenarios:\n" + "- a\n" * 10_001 + "- [")
    with pytest.raises(TooLarge, match="more than 50,000 rows"):
        read("suite.csv", "input\n" + "a\n" * 50_000 + '"')


def test_a_workbook_that_unpacks_past_the_limit_is_refused():
    with zipfile.ZipFile(output := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(50_000_001))
    with pytest.raises(TooLarge, match="unpacks"):
        read("s.xlsx", output.getvalue())


TRICKY = st.sampled_from(
    [
        *("007", "1e3", "null", "<<", "=1+1", "'=1", "-", "a\nb", "a\r\nb", "_x000D_", "x\x85y", "😀 #"),
        *("a\x0bb", "a; valid_json", "a\ncontains_text: b", "a #1", "\ue00001f600", "\U0010ffff"),
        *("a, valid_json", "a\nContains Text: b", "a\ncontain_text: b", "a\n"),
    ]
)
TEXT = (
    TRICKY | st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=12)
).filter(str.strip)
SCALAR = TEXT | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
VALUE = st.recursive(
    SCALAR,
    lambda inner: st.lists(inner | st.none(), max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=4,
)
CHECK = st.one_of(
    st.fixed_dictionaries(
        {"kind": st.just("contains_text"), "expected": TEXT}, optional={"required": st.booleans()}
    ),
    st.fixed_dictionaries(
        {
            "kind": st.just("must_use_tool"),
            "expected": st.just("t"),
            "arguments": st.dictionaries(TEXT, VALUE, max_size=2),
        }
    ),
    st.sampled_from(
        [
            {"kind": "valid_json"},
            {"kind": "valid_json", "schema": {"type": "object"}},
            {"kind": "max_cost", "max_eur": 0.0000001},
            {"kind": "tool_order", "expected": ["a b", "c"]},
            {"kind": "matches_pattern", "pattern": r"\d{4}", "max_match": 4},
        ]
    ),
)


def suites(prose):
    step = st.fixed_dictionaries({"input": prose, "checks": st.lists(CHECK, max_size=3)})
    optional = {
        "description": prose,
        "variables": st.dictionaries(st.sampled_from(["a", "B"]), SCALAR),
        "tool_mocks": st.fixed_dictionaries(
            {"t": st.lists(st.fixed_dictionaries({"result": VALUE | st.none()}), max_size=1)}
        ),
        "simulation": st.fixed_dictionaries({"persona": TEXT, "goal": TEXT}),
    }
    scenario = st.fixed_dictionaries(
        {"title": prose, "steps": st.lists(step, min_size=1, max_size=3)}, optional=optional
    )
    return st.lists(scenario, min_size=1, max_size=3).map(with_ids)


def with_ids(items):
    suite = SuiteFile.parse({"name": "suite", "scenarios": items})
    ids_fill(suite.scenarios, [])
    return suite


@given(suites(TEXT), st.sampled_from(["yaml", "json"]))
def test_yaml_and_json_round_trip_exactly(suite, extension):
    again = read(f"other.{extension}", suite_write(suite, extension)).suite
    assert json.dumps(again.document()) == json.dumps(suite.document())


@given(suites(TEXT.map(lambda text: text.replace("\r", "").strip())), st.sampled_from(["csv", "xlsx"]))
def test_tables_round_trip_apart_from_space_around_a_cell(suite, extension):
    assert read(f"suite.{extension}", suite_write(suite, extension)).suite.document() == suite.document()


def test_yaml_shows_an_emoji_and_a_null_result_as_they_are():
    mocks = {"find": [{"result": None}, {"error": "Down"}]}
    suite = with_ids([{"title": "👍 Good", "tool_mocks": mocks, "steps": [{"input": "Hi 👩‍💻\nthere"}]}])
    text = " ".join(suite_write(suite, "yaml").decode().split())
    assert "title: 👍 Good tool_mocks: find: - result: null - error: Down steps:" in text
    assert text.endswith("input: |- Hi 👩‍💻 there")


def test_no_exported_cell_is_a_formula():
    suite = with_ids([{"title": "=1+1", "steps": [{"input": "@SUM(A1)"}, {"input": "\t=1+1"}]}])
    assert b"'=1+1,'@SUM(A1)" in suite_write(suite, "csv") and b",'\t=1+1" in suite_write(suite, "csv")
    cell = openpyxl.load_workbook(io.BytesIO(suite_write(suite, "xlsx"))).active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_a_text_too_long_for_a_cell_is_refused_rather_than_cut():
    with pytest.raises(Conflict, match="Row 2"):
        suite_write(with_ids([{"title": "A", "steps": [{"input": "x" * 40_000}]}]), "xlsx")


PIECES = [
    *("name: ", "scenarios:", "tests:", "prompts:", "providers:", "vars: ", "assert:", "type: ", "value: "),
    *("steps:", "\n", "\n  ", "\n- ", "\n  - ", *'[]{}",;', "&a ", "*a", "<<: ", "1", " #1", "null", "{{x}}"),
    *("input", "__expected", "check", "equals", "file://a.txt", "\0", "\\ud800"),
]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), min_size=10, max_size=10))
def test_any_text_is_read_or_refused(texts):
    for text in texts:
        for extension in ("yaml", "json", "jsonl", "csv"):
            try:
                assert read(f"s.{extension}", text).suite.name
            except Refusal as refused:
                assert f"s.{extension}" in refused.detail


def test_ids_are_stable_when_steps_are_added_and_follow_the_stored_suite():
    def ids(inputs, stored=()):
        suite = SuiteFile.parse(
            {"name": "s", "scenarios": [{"title": "A", "steps": [{"input": i} for i in inputs]}]}
        )
        ids_fill(suite.scenarios, list(stored))
        return [suite.scenarios[0].id, *(step.id for step in suite.scenarios[0].steps)]

    before, after = ids(["yes", "yes"]), ids(["hello", "yes", "yes"])
    assert len(set(after)) == 4 and before == [after[0], *after[2:]]
    stored = {"id": "evs_1", "title": "A", "steps": [{"id": "evt_1", "input": "yes"}]}
    assert ids(["hello", "yes"], [stored])[::2] == ["evs_1", "evt_1"]
    assert ids(["caf\u00e9"]) == ids(["cafe\u0301"])
