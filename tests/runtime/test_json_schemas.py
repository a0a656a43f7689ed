import pytest

from runtime import json_schemas
from runtime.json_schemas import schema_check, violation

DRAFT_7 = "http://json-schema.org/draft-07/schema#"
HANGS_BACKTRACKING = "a" * 60 + "b"
TREE = {"type": "object", "properties": {"children": {"type": "array", "items": {"$ref": "#"}}}}


@pytest.mark.parametrize(
    ("schema", "said"),
    [
        ({"type": "text"}, "Not a valid JSON Schema"),
        ({"$schema": 3}, "Not a valid JSON Schema"),
        ({"$schema": "http://["}, "IPv6"),
        ({"properties": {"a": {"$ref": "https://schemas.invalid/a.json"}}}, "nothing remote"),
        ({"$ref": "#/$defs/missing"}, "not in this schema"),
        ({"$ref": "#"}, "refers to itself"),
        ({"items": {"pattern": "(?=a)"}}, "RE2"),
        ({"patternProperties": {"a": {}}, "unevaluatedProperties": False}, "cannot be combined"),
    ],
)
def test_an_unusable_schema_is_refused_with_the_cause(schema, said):
    with pytest.raises(ValueError, match=said):
        schema_check(schema)


@pytest.mark.parametrize(
    ("schema", "good", "bad", "said"),
    [
        (TREE, {"children": [{"children": []}]}, {"children": [{"children": 1}]}, "children.0.children: 1"),
        ({"$schema": DRAFT_7, "items": [{"type": "string"}]}, ["a", 1], [1], "0: 1 is not of type"),
        ({"properties": {"$ref": {"type": "string"}}}, {"$ref": "x"}, {"$ref": 1}, "$ref: 1"),
        ({"pattern": r"^\u00e9$"}, "é", "e", "does not match"),
        ({"pattern": "^(a+)+$"}, "aa", HANGS_BACKTRACKING, "does not match"),
        (
            {"items": {"$schema": DRAFT_7, "pattern": "^(a+)+$"}},
            ["a"],
            [HANGS_BACKTRACKING],
            "does not match",
        ),
        (
            {"patternProperties": {"^(a+)+$": {"type": "integer"}}, "additionalProperties": False},
            {"aa": 1},
            {HANGS_BACKTRACKING: 1},
            "not an allowed property",
        ),
        ({"additionalProperties": {"type": "integer"}}, {"a": 1}, {"a": "1"}, "a: '1'"),
        ({"properties": {"a": {}}, "unevaluatedProperties": False}, {"a": 1}, {"b": 1}, "'b'"),
        (
            {"uniqueItems": True},
            [1, True, *({"n": n} for n in range(20_000))],
            [{"n": 1}, {"n": 1.0}],
            "unique",
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_violation_says_where_and_what(schema, good, bad, said):
    schema_check(schema)
    assert violation(schema, good) is None
    assert said in violation(schema, bad)


def test_a_schema_that_loops_only_on_some_values_gives_a_message():
    schema = {"properties": {"a": {"$ref": "#/properties/a"}}}
    assert "refers to itself" in violation(schema, {"a": 1})


def test_references_that_double_at_every_level_are_cut_off(monkeypatch):
    monkeypatch.setattr("runtime.json_schemas.MAX_VALUES", 500)
    levels = {f"n{n}": {"allOf": [{"$ref": f"#/$defs/n{n + 1}"}] * 2} for n in range(40)}
    with pytest.raises(ValueError, match="more than 1,000 steps"):
        schema_check({"$defs": levels | {"n40": {}}, "$ref": "#/$defs/n0"})


def test_a_long_value_is_left_out_of_the_middle_of_the_message():
    message = violation({"type": "integer"}, "x" * 100_000)
    assert len(message) < 400
    assert message.endswith("is not of type 'integer'")


def test_a_large_schema_is_checked_once_and_a_bad_one_is_refused_every_time(monkeypatch):
    schema, checked = {"description": "once " * 20_000}, []
    monkeypatch.setattr(json_schemas, "_usable", set())
    monkeypatch.setattr(json_schemas, "_parts_check", checked.append)
    for _ in range(2):
        schema_check(schema)
        with pytest.raises(ValueError, match="Not a valid"):
            schema_check(schema | {"type": 7})
    assert checked == [schema]
