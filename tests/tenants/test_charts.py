from decimal import Decimal

from django.template.loader import render_to_string
from hypothesis import given, settings
from hypothesis import strategies as st

from tenants.console.charts import Point, bar_chart, line_chart


def test_an_unknown_value_is_a_gap_and_zero_is_drawn():
    chart = line_chart("Cost", [Point("a", 1), Point("b", None), Point("c", 0), Point("<d>", Decimal(2))])
    assert [(a.point.label, b.point.label) for a, b in chart.segments] == [("c", "<d>")]
    html = render_to_string("components/chart.html", {"chart": chart})
    assert html.count("<circle") == 3
    assert "b: unknown" in html
    assert "<d>" not in html


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.none() | st.just(0) | st.floats(1e-12, 1e12)))
def test_every_bar_fits_the_chart(values):
    chart = bar_chart("Usage", [Point("day", value) for value in values])
    assert all(0 <= float(mark.height.removesuffix("%")) <= 100 for mark in chart.marks)
