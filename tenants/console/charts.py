"""Small SVG charts for components/chart.html.

Positions are percentages and there is no viewBox, so a chart fills any width without scaling its text.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from math import floor, log10
from typing import Any, NamedTuple

Show = Callable[[Any], str]


class Point(NamedTuple):
    """A value of zero or more. `None` is unknown, and is drawn as a gap."""

    label: str
    value: float | Decimal | None
    url: str = ""


class Mark(NamedTuple):
    point: Point
    text: str | None
    left: str
    x: str
    y: str
    height: str


@dataclass(frozen=True)
class Chart:
    kind: str
    title: str
    marks: list[Mark]
    ticks: list[tuple[str, str]]
    slot: str
    bar: str

    @property
    def segments(self) -> list[tuple[Mark, Mark]]:
        return [(a, b) for a, b in pairwise(self.marks) if a.text is not None and b.text is not None]


def bar_chart(title: str, points: Sequence[Point], show: Show = str) -> Chart:
    return _chart("bar", title, points, show, None)


def line_chart(title: str, points: Sequence[Point], show: Show = str, top: float | None = None) -> Chart:
    return _chart("line", title, points, show, top)


def _chart(kind: str, title: str, points: Sequence[Point], show: Show, top: float | None) -> Chart:
    known = [float(point.value) for point in points if point.value is not None]
    top = top or _round_up(max(known, default=0), whole=all(value.is_integer() for value in known))
    slot = 1 / max(1, len(points))
    marks = [_mark(point, index * slot, slot, top, show) for index, point in enumerate(points)]
    ticks = [(_percent(1 - part), show(_plain(top * part))) for part in (1, 0.5, 0)] if known else []
    return Chart(kind, title, marks, ticks, _percent(slot), _percent(min(slot * 0.7, 0.05)))


def _mark(point: Point, left: float, slot: float, top: float, show: Show) -> Mark:
    height = float(point.value or 0) / top
    text = None if point.value is None else show(point.value)
    return Mark(point, text, *map(_percent, (left, left + slot / 2, 1 - height, height)))


def _round_up(value: float, whole: bool) -> float:
    """A top whose half is a round number too."""
    if whole and value <= 2:
        return 2
    unit = 10 ** floor(log10(value))
    return next(step * unit for step in (1, 2, 4, 6, 8, 10) if step * unit >= value)


def _plain(value: float) -> float:
    return int(value) if float(value).is_integer() else float(f"{value:.3g}")


def _percent(share: float) -> str:
    """Text, because a template would give a float the reader's decimal comma."""
    return f"{share:.3%}"
