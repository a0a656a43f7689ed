"""Suites read from YAML and JSON."""

import pytest

from tests.support.files import STEP, read, scenarios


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
