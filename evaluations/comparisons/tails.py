"""Two tail probabilities. Both are computed, not sampled, so a verdict never depends on a seed."""

from collections.abc import Sequence
from math import copysign, log, log1p, sqrt
from statistics import NormalDist

Terms = Sequence[tuple[float, int]]  # A value, and how many scenarios have it.

EXACT_UP_TO = 100
GRID = 120  # Halves, thirds, quarters, fifths, sixths and eighths of the largest change stay exact.
TINY = 1e-9
normal = NormalDist().cdf


def sign_flip(changes: Sequence[float]) -> float:
    """The chance of a total this far from zero, were each change as likely to go the other way."""
    changes = [change for change in changes if abs(change) > TINY]
    if not changes:
        return 1.0
    if len(changes) > EXACT_UP_TO:
        distance = abs(sum(changes)) - min(map(abs, changes))
        return min(1.0, 2 * normal(-distance / sqrt(sum(change**2 for change in changes))))
    unit = max(map(abs, changes)) / GRID
    return _exact_sign_flip([round(change / unit) for change in changes])


def _exact_sign_flip(changes: list[int]) -> float:
    # The digits of `ways`, in base 2**width, count the subsets of each total. A number modulo
    # its base minus one is the sum of its digits.
    width, ways = len(changes) + 2, 1
    for change in changes:
        ways += ways << (abs(change) * width)
    observed = (sum(map(abs, changes)) + abs(sum(changes))) // 2
    as_extreme = (ways >> (observed * width)) % ((1 << width) - 1)
    return min(1.0, 2 * as_extreme / (1 << len(changes)))


def below_zero(terms: Terms) -> float:
    """The chance that the values sum to zero or less under flat Dirichlet weights.

    This is the saddlepoint approximation in its r* form, which takes time linear in the terms.
    """
    low, high = min(value for value, _ in terms), max(value for value, _ in terms)
    if high <= TINY or low >= -TINY:
        return float(high <= TINY)
    point = _saddlepoint(terms, 1 / low, 1 / high)
    root = copysign(sqrt(max(0, 2 * sum(count * log1p(-point * value) for value, count in terms))), point)
    if abs(root) < 1e-4:
        return 0.5
    return normal(root + log(point * sqrt(_slopes(terms, point)[1]) / root) / root)


def _saddlepoint(terms: Terms, low: float, high: float) -> float:
    """Newton's method, halving the bracket whenever a step would leave it."""
    point = 0.0
    for _ in range(100):
        first, second = _slopes(terms, point)
        if first**2 < TINY**2 * second:
            break
        low, high = (low, point) if first > 0 else (point, high)
        step = point - first / second
        point = step if low < step < high else (low + high) / 2
    return point


def _slopes(terms: Terms, point: float) -> tuple[float, float]:
    """The first two derivatives of the cumulant generating function."""
    first = second = 0.0
    for value, count in terms:
        tilted = value / (1 - point * value)
        first += count * tilted
        second += count * tilted * tilted
    return first, second
