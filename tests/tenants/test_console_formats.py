from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tenants.console.formats import duration, money, percent
from tenants.organisations.forms import Conditions


@pytest.mark.parametrize(
    ("show", "value", "text"),
    [
        (money, None, "unknown"),
        (money, Decimal("0E-12"), "€0.00"),
        (money, 1234.5, "€1,234.50"),
        (money, Decimal("0.00015"), "€0.00015"),
        (money, 0.0999, "€0.10"),
        (money, -0.004, "−€0.004"),
        (money, 1e-9, "< €0.000001"),
        (percent, None, "–"),
        (percent, 0.996, ">99%"),
        (percent, 0.004, "<1%"),
        (percent, 0.5, "50%"),
        (duration, 999.6, "1.0 s"),
        (duration, 59_990, "1 min 0 s"),
        (duration, 7_260_000, "2 h 1 min"),
    ],
)
def test_figures_read_as_people_write_them(show, value, text):
    assert show(value) == text


@given(st.floats(0, 1, exclude_min=True, exclude_max=True))
def test_a_part_never_shows_as_nothing_or_as_everything(share):
    assert percent(share) not in ("0%", "100%")
    assert money(share).strip("€0.")


@given(st.text() | st.sampled_from(["true", "007", "12", '"x"', " a", "a=b"]) | st.booleans() | st.integers())
def test_a_rules_value_survives_the_form(value):
    field = Conditions()
    read = field.clean(field.prepare_value({"team": value}))["team"]
    assert (read, type(read)) == (value, type(value))
