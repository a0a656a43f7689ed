import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluations.checks import Observed
from tenants.errors import Refusal, TooLarge
from tests.support.files import read, scenarios
from tests.support.recordings import DATA, needs_data

EXAMPLES = DATA / "promptfoo"


def config(assertion, variables="{q: Hi}"):
    return f"prompts: ['{{{{q}}}}']\ntests:\n- vars: {variables}\n  assert:\n  - {assertion}\n"


def passes(parsed, answer):
    observed = Observed("Hi", answer, [], None, 1500, None, [])
    checks = parsed.suite.scenarios[0].steps[0].checks
    assert checks
    return all(check.grade(observed).outcome == "passed" for check in checks)


def warnings(parsed):
    return [(notice.file, notice.line) for notice in parsed.notices if notice.level == "warning"]


@pytest.mark.parametrize(
    ("assertion", "good", "bad"),
    [
        (r"{type: regex, value: '\d+ days'}", "In 14 days", "Soon"),
        (r"{type: not-regex, value: '\d{4}'}", "Soon", "Code 4711"),
        ("{type: contains, value: Paris}", "In Paris", "In paris"),
        ("{type: icontains, value: Paris}", "In paris", "In Rome"),
        ("{type: not-icontains, value: Paris}", "In Rome", "In paris"),
        ("{type: contains-all, value: [a, 007]}", "a 007", "a 7"),
        ("{type: icontains-any, value: [a.b, (c]}", "(C", "axb"),
        ("{type: contains-any, value: 'a, b,'}", "b", "c"),
        ("{type: not-contains-any, value: [a, b]}", "c", "b"),
        ("{type: equals, value: 1.50}", "1.50", "1.5"),
        ("{type: starts-with, value: '{{q}}?'}", "Hi? there", "Oh Hi?"),
        ("{type: is-json, value: {required: [a]}}", '{"a": 1}', "{}"),
        ("{type: assert-set, assert: [{type: contains, value: a}]}", "a", "b"),
    ],
)
def test_an_assertion_keeps_its_meaning(assertion, good, bad):
    parsed = read("c.yaml", config(assertion))
    assert passes(parsed, good) and not passes(parsed, bad) and not parsed.notices


@pytest.mark.parametrize("numbers", ["threshold: 1500, weight: 0", "threshold: '1500', weight: '0'"])
def test_latency_is_in_milliseconds_and_weight_zero_is_optional(numbers):
    (scenario,) = scenarios(read("c.yaml", config(f"{{type: latency, {numbers}}}")))
    assert scenario["steps"][0]["checks"] == [{"kind": "max_latency", "max_seconds": 1.5, "required": False}]


@pytest.mark.parametrize(
    "assertion",
    [
        "{type: javascript, value: 'output.length > 1'}",
        "{type: python, value: 'file://check.py'}",
        "{type: similar, value: Hello}",
        "{type: equals, value: a, transform: output.trim()}",
        "{type: regex, value: 'a(?=b)'}",
        "{type: not-regex, value: 'a.*b'}",
        "{type: not-llm-rubric, value: Is rude}",
        "{type: not-contains-all, value: [a, b]}",
        "{type: assert-set, threshold: 0.5, assert: [{type: contains, value: a}]}",
        "{type: contains, value: '{{ range(9) | join }}'}",
        "{type: contains, value: '{{env.HOME}}'}",
        "{$ref: '#/nowhere'}",
    ],
)
def test_what_cannot_be_carried_over_is_listed_by_line(assertion):
    parsed = read("c.yaml", config(assertion))
    assert warnings(parsed) == [("c.yaml", 5)] and not parsed.suite.scenarios[0].steps[0].checks


def test_a_value_is_substituted_once_and_cannot_break_a_chat_prompt():
    value = '"{# x {{ tier }} {% if\\'
    prompt = '[{"role": "system", "content": "Be brief"}, {"role": "user", "content": "Q: {{q}}"}]'
    text = json.dumps(
        {"prompts": [prompt], "providers": ["openai:chat:gpt-x"], "tests": [{"vars": {"q": value}}]}
    )
    suite = read("c.json", text).suite
    assert suite.scenarios[0].steps[0].input == f"Q: {value}"
    assert suite.agents[0].document() == {"name": "gpt-x", "model": "gpt-x", "instructions": "Be brief"}
    assert suite.models[0].api_key == "${OPENAI_API_KEY}"


def test_referenced_files_come_only_from_the_upload(tmp_path):
    (path := tmp_path / "tests.csv").write_text("q\nFrom the disk\n")
    text = f"prompts: [file://p/prompt.txt]\ntests:\n- file://{path}\n- file://more/*.yaml\n"
    parsed = read(
        "c.yaml", text, {"prompt.txt": "A {{q}}\r\n---\r\nB {{q}}", "more/1.yaml": "- vars: {q: [x, y]}"}
    )
    assert [s["steps"][0]["input"] for s in scenarios(parsed)] == ["A x", "A y", "B x", "B y"]
    assert (warnings(parsed), parsed.missing) == ([("c.yaml", 3)], [str(path)])


def test_an_empty_variable_is_no_word_and_a_rubric_prompt_is_missed():
    text = "prompts: Say {{q}}\ntests:\n- vars:\n    q:\n  assert: {type: g-eval, value: a, rubricPrompt: b}"
    parsed = read("c.yaml", text)
    assert (parsed.suite.scenarios[0].steps[0].input, len(warnings(parsed))) == ("Say ", 2)


def test_a_row_overrides_a_default_variable():
    text = "prompts: ['{{n}} {{m}}']\ndefaultTest: {vars: {n: 1, m: 1.50}}\ntests: file://t.csv\n"
    assert scenarios(read("c.yaml", text, {"t.csv": "n\n5"}))[0]["steps"] == [{"input": "5 1.50"}]


def test_a_csv_alone_with_semicolons_and_a_title():
    text = 'My tests\nquestion;tier;__expected1;__Expected2\nHi;gold;icontains: hello;"fn: a;b"\nBye;;Bye;\n'
    parsed = read("t.csv", text.encode("utf-8-sig"))
    first, second = scenarios(parsed)
    assert first["variables"] == {"tier": "gold"}
    assert first["steps"] == [{"input": "Hi", "checks": [{"kind": "contains_text", "expected": "hello"}]}]
    assert second["steps"][0]["checks"][0]["kind"] == "equals_text"
    assert warnings(parsed) == [("t.csv", 3)]


def test_tests_past_the_suites_limit_are_listed():
    parsed = read("c.yaml", "prompts: ['{{q}}', 'Or {{q}}']\ntests:\n" + "- vars: {q: a}\n" * 3, limit=2)
    assert len(parsed.suite.scenarios) == 2 and warnings(parsed) == [("c.yaml", 1), ("c.yaml", 5)]


def test_variables_that_multiply_past_the_limit_are_refused():
    variables = json.dumps({f"v{n}": list("abcdefghij") for n in range(200)} | {"q": "Hi"})
    with pytest.raises(TooLarge):
        read("c.yaml", config("{type: is-json}", variables))


KEYS = st.sampled_from(
    [
        *("vars", "assert", "type", "value", "options", "metadata", "provider", "config", "id", "tests", "q"),
        *("threshold", "$ref", "description"),
    ]
)
WORDS = st.sampled_from(
    [
        *("{{q}}", "equals", "contains-any", "is-json", "assert-set", "promptfoo:simulated-user"),
        *("file://a.yaml", "#/tests", "openai:m", "", 1, None, True),
    ]
)
ANYTHING = st.recursive(
    WORDS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4), max_leaves=12
)
ASSERTION = st.fixed_dictionaries(
    {"type": WORDS}, optional=dict.fromkeys(["value", "threshold", "assert"], ANYTHING)
)
TEST = st.fixed_dictionaries(
    {"vars": st.fixed_dictionaries({"q": ANYTHING}), "assert": st.lists(ASSERTION, max_size=3)},
    optional=dict.fromkeys(["options", "provider", "metadata", "description"], ANYTHING),
)


@given(
    st.fixed_dictionaries(
        {"prompts": st.just(["{{q}}"]) | ANYTHING, "tests": st.lists(TEST, max_size=3) | ANYTHING},
        optional=dict.fromkeys(["defaultTest", "scenarios", "providers", "description"], ANYTHING),
    )
)
def test_any_config_is_read_or_refused(document):
    try:
        assert read("c.json", json.dumps(document), {"a.yaml": "- vars: {q: 1}"}).suite.name
    except Refusal as refused:
        assert "c.json" in refused.detail


def example(path):
    files = {str(p.relative_to(path.parent)): p.read_bytes() for p in path.parent.rglob("*.*") if p != path}
    return read(path.name, path.read_bytes(), files, limit=100)


@needs_data
class TestPublishedExamples:
    def test_every_config_and_file_of_tests_imports_and_lists_each_script(self):
        paths = [
            p
            for pattern in ("*/promptfooconfig*.yaml", "*/*.csv", "*/*.jsonl")
            for p in EXAMPLES.glob(pattern)
        ]
        assert len(paths) == 25
        for path in paths:
            parsed = example(path)
            assert parsed.suite.scenarios and not parsed.missing, path
            for number, line in enumerate(Path(path).read_text().splitlines(), 1):
                if re.search(r"^\s*- type: (javascript|python|similar)|,(fn|javascript):", line):
                    assert (path.name, number) in warnings(parsed), (path, number)

    def test_a_conversation_becomes_one_scenario(self):
        suite = example(EXAMPLES / "multiple-turn-conversation/promptfooconfig.yaml").suite
        assert [len(scenario.steps) for scenario in suite.scenarios] == [3, 2, 2]

    def test_a_simulated_user_becomes_a_simulation(self):
        suite = example(EXAMPLES / "tau-simulated-user/promptfooconfig.yaml").suite
        simulation = suite.scenarios[0].simulation
        assert len(suite.scenarios) == 33 and simulation.persona.startswith("You are mia_li_3668")
        assert (simulation.max_turns, simulation.checks[0].kind) == (10, "llm_judge")
