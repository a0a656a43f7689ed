import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from improvements.grouping import cause, group
from tests.benchmarks import pseudonymisation as benchmark
from tests.support.recordings import needs_data

TEXTS = [
    "Wachtwoord vergeten",
    "Hi, I'd like to cancel my flights to Oslo",
    "Cancel flight",
    "ik ben mijn wachtwoord vergeten, help",
    "Cancelling a flight today",
    "Do you sell gift cards?",
]


def test_largest_group_and_most_typical_text_come_first():
    groups = group(TEXTS)
    assert [sorted(members) for members in groups] == [[1, 2, 4], [0, 3], [5]]
    assert groups[0][0] == 2


def test_a_high_threshold_tells_statements_apart():
    facts = [
        "The office closes at five on Fridays",
        "Office closes on Friday at five.",
        "The office has a lift",
    ]
    assert group(facts, 0.7) == [[0, 1], [2]]


def test_placeholders_make_no_texts_alike():
    assert group(["<PERSON_1> <EMAIL_1> refund", "<PERSON_1> <EMAIL_1> delivery"]) == [[0], [1]]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(TEXTS) | st.text(max_size=12), max_size=20))
def test_groups_are_a_partition_that_ignores_order_and_keeps_copies_together(texts):
    def grouped(texts):
        return sorted(sorted(texts[index] for index in members) for members in group(texts))

    assert sorted(index for members in group(texts) for index in members) == list(range(len(texts)))
    assert grouped(texts) == grouped(texts[::-1])
    assert sum(len(set(members)) for members in grouped(texts)) == len(set(texts))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Total is $1,203.50, paid 833", "total is $7, paid 12."),
        ("User 'ann' can't be found", 'User "bo b" can\'t be found'),
        ("No seats on 3 May 2027", "No seats on 2027-06-01T10:00:00Z"),
        ("Reservation ZFA04Y not found", "Reservation UHDAHF not found"),
        ("No card gift_card_<ID_1>", "No card credit_card_77"),
        ('{"error": "No order 12", "at": "a"}', '{"error": "No order 9", "at": "b"}'),
    ],
)
def test_values_do_not_change_the_cause(one, other):
    assert cause(one) == cause(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("HTTP 404", "HTTP 500"),
        ("The agent answered 500", "The agent answered 504"),
        ("Error code: 401", "Error code: 429"),
        ('{"error": "not found"}', '{"error": "timed out"}'),
        ('{"code": "not_found"}', '{"code": "rate_limited"}'),
        ('{"error": {"message": "No stock"}}', '{"error": {"message": "No access"}}'),
        ("{'error': {'message': 'No stock'}}", "{'error': {'message': 'No access'}}"),
        ('"not found"', '"timed out"'),
        ("Error: 404", "Error: 503"),
        ('{"error_message": "No stock"}', '{"error_message": "No access"}'),
        ('{"errors": {"base": ["Amount is too high"]}}', '{"errors": {"base": ["Order is closed"]}}'),
    ],
)
def test_different_causes_stay_apart(one, other):
    assert cause(one) != cause(other)


@needs_data
def test_recorded_tool_errors_have_eight_causes():
    messages = [
        message for row in benchmark.rows("tau-bench/tau-airline.jsonl") for message in row["messages"]
    ]
    errors = [message["content"] for message in messages if message["role"] == "tool"]
    assert len({cause(error) for error in errors if error.startswith("Error")}) == 8


@needs_data
def test_groups_follow_intents():
    rows = benchmark.rows("clinc150/utterances.jsonl")
    precision, recall = benchmark.grouping_quality([row for row in rows if row["domain"] == "banking"])
    assert precision > 0.7
    assert recall > 0.35
