from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtime.pattern_widths import UNBOUNDED, measure
from runtime.patterns import ForbiddenPattern, compiled, search, width
from tenants.errors import Invalid


def forbidden(pattern, max_match=200):
    return ForbiddenPattern.parse({"kind": "matches_pattern", "pattern": pattern, "max_match": max_match})


@pytest.mark.parametrize(
    ("pattern", "shortest", "longest"),
    [
        ("[[:alpha:]]", 1, 1),
        ("[[:alpha:]][]a][^]a]", 3, 3),
        ("[+-[:alpha:]]", 2, 2),
        ("a{,3}", 5, 5),
        (r"\C\Ca", 1, 3),
        ("a{01}", 5, 5),
        (r"NL\d{2}[A-Z]{4}\d{10}", 18, 18),
        (r"\bcat|horse\b", 3, 5),
        (r"(?i)(?P<n>ab){2,3}?", 4, 6),
        (r"\Qa*b\E?", 2, 3),
        (r"a(?i){3}", 3, 3),
        (r"\x{1F600}\x41\101\pL\p{Greek}", 5, 5),
        (r"(?m)a$\n^b", 3, 3),
        (r"(a+){0}b", 1, 1),
        (r"\$\d|$10000", 2, 2),
        ("a{2,}", 2, UNBOUNDED),
        ("e\u0301", 1, 1),
        ("(" * 900 + "a" + ")" * 900, 1, 1),
    ],
    ids=lambda value: str(value)[:30],
)
def test_widths_follow_re2s_syntax(pattern, shortest, longest):
    assert width(pattern)[:2] == (shortest, longest)


@pytest.mark.parametrize(
    ("pattern", "max_match", "field", "said"),
    [
        (".*", 200, "pattern", "empty string"),
        (r"\b", 1, "pattern", "empty string"),
        ("\bsecret\b", 8, "pattern", "backspace"),
        ("a+", 200, "max_match", "any length"),
        ("a{5}", 4, "max_match", "5 characters"),
        ("a", 0, "max_match", "greater than"),
        ("a", 201, "max_match", "less than"),
        ("$100", 4, "pattern", "never match"),
        ("a^b", 4, "pattern", "never match"),
        (r"a[^\x00-\x{10FFFF}]", 4, "pattern", "never match"),
        ("(?<=a)b", 4, "pattern", "RE2"),
        (r"(a)\1", 4, "pattern", "RE2"),
        ("a" * 2001, 4, "pattern", "2000"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_refusal_names_the_field_and_the_cause(pattern, max_match, field, said):
    with pytest.raises(Invalid) as refusal:
        forbidden(pattern, max_match)
    [(where, message)] = refusal.value.errors
    assert where == field
    assert said in message


def test_a_hit_is_the_text_that_matched_however_it_was_composed():
    assert forbidden("caf[é]").hit("een cafe\u0301 \ud800") == "café"
    assert forbidden("café").hit("cafe") is None


def test_a_line_break_after_a_pattern_is_no_part_of_it():
    assert forbidden("secret\r\n").hit("a secret word") == "secret"


def test_a_pattern_that_makes_backtracking_engines_hang_is_answered():
    assert search("^(a+)+$", "a" * 100_000 + "b") is None


PIECES = [
    *"ab()|?*+[]^$-.{},2",
    "(?:",
    "(?i)",
    "(?m)",
    "{2}",
    "{0,2}",
    "[ab]",
    "[[:alpha:]]",
    r"\b",
    r"\Q",
    r"\E",
    r"\x61",
]
TEXTS = ["".join(letters).encode() for size in range(5) for letters in product("ab]\n", repeat=size)]


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=7).map("".join))
def test_no_real_hit_falls_outside_the_measured_width(pattern):
    try:
        expression = compiled(pattern)
    except ValueError:
        return
    measured = measure(pattern)
    lengths = {len(hit.group()) for text in TEXTS if (hit := expression.search(text))}
    assert all(measured and measured.shortest <= length <= measured.longest for length in lengths)
