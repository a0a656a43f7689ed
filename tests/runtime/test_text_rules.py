import json
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.placeholders import fill_header, fill_json, fill_text, fill_url
from runtime.ranking import rank
from runtime.tools.failures import failure

TOOLS = [
    "get_weather The forecast for a city",
    "cancelOrder Cancels an order that has not been shipped",
    "list_orders Lists the orders of a customer",
    "factuur Zoekt de facturen van een café",
    "天気予報を調べる",
]


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("cancelling my order", 1),
        ("WEATHER", 0),
        ("list customers", 2),
        ("cafe", 3),
        ("明日の天気", 4),
        ("cities", 0),
    ],
)
def test_ranking_finds_the_best_text(query, best):
    assert rank(query, TOOLS, 1) == [best]


@pytest.mark.parametrize("query", ["", "the of a", "parachute"])
def test_a_text_that_shares_no_word_is_no_hit(query):
    assert rank(query, TOOLS, 5) == []


@given(st.text(), st.lists(st.text()), st.integers(0, 5))
def test_ranking_gives_distinct_indexes_within_the_limit(query, texts, limit):
    hits = rank(query, texts, limit)
    assert len(set(hits)) == len(hits) <= limit
    assert set(hits) <= set(range(len(texts)))


@pytest.mark.parametrize(
    "content",
    [
        "Error: no user",
        " ERROR : x",
        "ValueError: x",
        "Error 404",
        '{"error": "x"}',
        '{"error": {"code": 1}}',
    ],
)
def test_plain_errors(content):
    assert failure(content)


@pytest.mark.parametrize(
    "content",
    [
        "",
        "Errors: 0",
        "Error rate is 2%",
        "No error: fine",
        "error: none",
        '{"error": null}',
        '{"a": {"error": 1}}',
    ],
)
def test_results_that_only_mention_an_error(content):
    assert failure(content) is None


@given(st.text(min_size=3))
def test_a_value_stays_one_value_in_every_place(value):
    values = {"a": value, "b": "never"}
    url = urlsplit(fill_url("http://host.test/x/{{a}}/y?q={{ a }}&r=1", values))
    assert [unquote(part) for part in url.path.split("/")] == ["", "x", value, "y"]
    assert parse_qs(url.query) == {"q": [value], "r": ["1"]}
    assert json.loads(json.dumps(fill_json({"q": "<{{a}}>"}, values))) == {"q": f"<{value}>"}
    assert fill_header("{{a}}", values).isprintable()


def test_a_value_is_never_read_as_a_template():
    assert fill_text("{{a}} {{c}}", {"a": "{# {{b}} {% if", "b": "x"}) == "{# {{b}} {% if {{c}}"


def test_a_value_cannot_climb_the_path():
    with pytest.raises(ValueError, match="path"):
        fill_url("http://host.test/a/{{a}}/b", {"a": ".."})
