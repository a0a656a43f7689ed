"""Suites written as files, and read back."""

import io
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluations.files.identities import ids_fill
from evaluations.files.schemas import SuiteFile
from evaluations.files.writing import suite_write
from tenants.errors import Conflict
from tests.support.files import read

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
