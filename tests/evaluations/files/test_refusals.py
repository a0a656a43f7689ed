"""Files that cannot be read, and what is said about them."""

import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tenants.errors import Refusal, TooLarge
from tests.support.files import STEP, read, refusal, workbook


def test_json_with_a_comment_or_a_fence_is_told_so():
    assert "no comments" in refusal("suite.json", '// Mine\n{"name": "a"}')
    assert "Take out the ```" in refusal("suite.json", '```json\n{"name": "a"}\n```')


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
