from datetime import UTC, datetime, timedelta
from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tenants.clock import Cron, Timezone, moments, next_moment
from tenants.errors import Invalid
from tenants.schemas import Schema


class Clock(Schema):
    cron: Cron = "0 3 * * 1"
    timezone: Timezone = "UTC"


def utc(text):
    return datetime.fromisoformat(f"2027-{text}Z")


@pytest.mark.parametrize(
    ("cron", "after", "expected"),
    [
        ("30 2 * * *", "03-27T00:00", ["03-27T01:30", "03-28T01:00", "03-29T00:30"]),
        ("30 2 * * *", "10-30T00:00", ["10-30T00:30", "10-31T00:30", "11-01T01:30"]),
        ("30 2 * * *", "10-31T01:10", ["11-01T01:30"]),
        ("0 6 * * *", "03-27T00:00", ["03-27T05:00", "03-28T04:00"]),
        ("0 6 * * *", "10-30T00:00", ["10-30T04:00", "10-31T05:00"]),
        ("0 * * * *", "10-30T23:30", ["10-31T00:00", "10-31T01:00", "10-31T02:00"]),
        ("0,30 2,3 * * *", "03-28T00:00", ["03-28T01:00", "03-28T01:30", "03-29T00:00"]),
    ],
)
def test_moments_across_clock_changes(cron, after, expected):
    due = moments(cron, "Europe/Amsterdam", utc(after))
    assert list(islice(due, len(expected))) == [utc(text) for text in expected]


@settings(derandomize=True, deadline=None)
@given(
    st.sampled_from(["30 2 * * *", "*/20 * * * *", "*/15 2 * * *", "0 0 * * *", "10 1-3 * * *"]),
    st.sampled_from(["Europe/Amsterdam", "Atlantic/Azores", "Europe/London"]),
    st.sampled_from([utc("03-27T22:00"), utc("10-30T22:00")]),
    st.integers(0, 6 * 3600),
)
def test_the_next_moment_does_not_depend_on_when_it_is_asked(cron, timezone, night, seconds):
    after = night + timedelta(seconds=seconds)
    expected = next(due for due in moments(cron, timezone, night - timedelta(hours=6)) if due > after)
    moment = next_moment(cron, timezone, after)
    assert (moment, moment.tzinfo) == (expected, UTC)


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("cron", "0 0 3 * * *", "five fields"),
        ("cron", "61 * * * *", "bad minute"),
        ("cron", "0 0 30 2 *", "bad day-of-month"),
        ("cron", "0 0 */31 * MON#2", "never due"),
        ("timezone", "Europe", "IANA"),
        ("timezone", "localtime", "IANA"),
    ],
)
def test_a_wrong_clock_is_refused_on_its_field(field, value, message):
    with pytest.raises(Invalid, match=f"{field}: .*{message}"):
        Clock.parse({field: value})


def test_spacing_and_letter_case_are_forgiven():
    clock = Clock.parse({"cron": " 0  3 * * mon\n", "timezone": "europe/amsterdam "})
    assert (clock.cron, clock.timezone) == ("0 3 * * mon", "Europe/Amsterdam")
