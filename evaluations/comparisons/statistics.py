"""Whether a difference between two runs can be believed. docs/verdicts.md gives the method.

Steps of one conversation rise and fall together, so the unit of evidence is the scenario.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from math import sqrt
from typing import Literal, NamedTuple

from evaluations.comparisons.tails import below_zero, sign_flip

Verdict = Literal["better", "worse", "no_worse", "cannot_tell"]

ALPHA = 0.05
MARGIN = 0.1
MOST_SCENARIOS = 1000
REPEATS_TO_ADVISE = (3, 5, 10, 20)


class Pair(NamedTuple):
    """One scenario in both runs: its steps, and how many more of them the candidate passed."""

    steps: int
    gain: float


Pairs = Sequence[Pair]


def difference(pairs: Pairs) -> float:
    return sum(pair.gain for pair in pairs) / sum(pair.steps for pair in pairs)


def p_value(pairs: Pairs) -> float:
    """The sign-flip test. On five scenarios it cannot go below 1/16, so there the bound may speak."""
    flipped = sign_flip([pair.gain for pair in pairs])
    if len(pairs) > 5:
        return flipped
    return min(flipped, 2 * _doubt(pairs if difference(pairs) > 0 else _swapped(pairs))(0))


def verdict(pairs: Pairs, margin: float = MARGIN) -> Verdict:
    if not pairs:
        return "cannot_tell"
    if p_value(pairs) <= ALPHA:
        return "better" if difference(pairs) > 0 else "worse"
    return "no_worse" if _doubt(pairs)(-margin) <= ALPHA / 2 else "cannot_tell"


def interval(pairs: Pairs) -> tuple[float, float]:
    """The 95% interval. It lies on one side of zero when the verdict is `better` or `worse`."""
    shown = p_value(pairs) <= ALPHA
    return _lowest(pairs, shown), 0.0 - _lowest(_swapped(pairs), shown)


def scenarios_to_settle(pairs: Pairs, margin: float) -> int | None:
    """How many scenarios that behave like these would give a verdict."""
    ordered = sorted(pairs, key=lambda pair: pair.gain)
    count = len(pairs)
    while (count := count + max(1, count // 20)) <= max(MOST_SCENARIOS, 2 * len(pairs)):
        alike = [ordered[int((index + 0.5) * len(pairs) / count)] for index in range(count)]
        if verdict(alike, margin) != "cannot_tell":
            return count
    return None


def repeats_to_settle(pairs: Pairs, margin: float, repeats: int) -> int | None:
    """How many repeats would give a verdict, if the spread between scenarios is chance."""
    mean = difference(pairs)
    for more in (count for count in REPEATS_TO_ADVISE if count > repeats):
        left = sqrt(repeats / more)
        calmer = [Pair(steps, left * gain + (1 - left) * mean * steps) for steps, gain in pairs]
        if verdict(calmer, margin) != "cannot_tell":
            return more
    return None


def _swapped(pairs: Pairs) -> Pairs:
    return [Pair(steps, -gain) for steps, gain in pairs]


def _lowest(pairs: Pairs, shown: bool) -> float:
    """The lower end. Once a gain is shown, the worst unseen scenario is one that gains nothing."""
    mean = difference(pairs)
    low, high = (0.0, mean) if shown and mean > 0 else (-1.0, min(mean, 0.0))
    doubt = _doubt(pairs, unseen=low)
    for _ in range(20):
        middle = (low + high) / 2
        low, high = (middle, high) if doubt(middle) <= ALPHA / 2 else (low, middle)
    return low


def _doubt(pairs: Pairs, unseen: float = -1.0) -> Callable[[float], float]:
    """The one-sided p-value of "the true difference is at most this".

    A long scenario must not hide that short ones broke, nor the reverse: steps and scenarios
    are each given equal weight in turn, and the more doubtful answer counts.
    """
    weightings = [Counter(pairs)]
    if len({pair.steps for pair in pairs}) > 1:
        weightings.append(Counter(Pair(1, gain / steps) for steps, gain in pairs))
    return lambda bound: max(_mid_p(counts, bound, unseen) for counts in weightings)


def _mid_p(counts: Counter[Pair], bound: float, unseen: float) -> float:
    """Half with one more scenario that changed by `unseen`, half without.

    That scenario is why a few steady ones prove nothing: their spread of zero is not believed.
    """
    terms = [(gain - bound * steps, count) for (steps, gain), count in counts.items()]
    typical = sum(pair.steps * count for pair, count in counts.items()) / counts.total()
    return (below_zero(terms) + below_zero([*terms, ((unseen - bound) * typical, 1)])) / 2
