import json
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.placeholders import fill_header, fill_json, fill_text, fill_url
from runtime.ranking import rank
from runtime.tools.failures import failure
from runtime.turns.handovers import hands_over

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
        "{'error': 'Gone'}",
        '{"success":false}',
        "Fout: bestelling niet gevonden",
        "MCP error -32602: Invalid arguments",
        "An error occurred while running the tool. Please try again. Error: x",
    ],
)
def test_plain_errors(content):
    assert failure(content)


@pytest.mark.parametrize(
    "content",
    [
        '{"success": false, "message": "Gone"}',
        '{"ok": false, "error": "Gone"}',
        '{"status": "error", "error_message": "Gone"}',
        '{"errors": [{"message": "Gone"}], "data": null}',
    ],
)
def test_an_error_in_an_envelope_gives_its_own_words(content):
    assert failure(content) == "Gone"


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
        "{'error': None}",
        "Fout: geen",
        '{"success": true, "paid": false}',
        '{"printer": 7, "status": "error"}',
        '{"errors": [], "data": null}',
        '{"file": "a.csv", "errors": ["Line 2 is empty"]}',
    ],
)
def test_results_that_only_mention_an_error(content):
    assert failure(content) is None


@pytest.mark.parametrize(
    ("tools", "expected"),
    [
        ("transfer_to_human_agents escalate create_escalation connectToLiveAgent handoff", True),
        ("human_handoff request-human-agent doorverbinden_naar_medewerker escaleren", True),
        ("connect_delivery transfer_to_personal_account get_escalation_policy transfer_funds", False),
        ("check_operator_connection handoff_to_billing forward_to_human_resources", False),
    ],
)
def test_a_hand_over_is_told_by_the_whole_words_of_a_name(tools, expected):
    assert {tool: hands_over(tool) for tool in tools.split()} == dict.fromkeys(tools.split(), expected)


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
