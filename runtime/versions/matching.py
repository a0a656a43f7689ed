"""Finding what two sequences share, with work in proportion to their length."""

from collections.abc import Sequence
from difflib import Match, SequenceMatcher
from itertools import accumulate

STEPS_AN_ITEM, MAX_STEPS = 200, 2_000_000


class Matcher(SequenceMatcher[str]):
    """difflib takes cubic time on repetitive text. Past the allowed steps, the rest shows as replaced."""

    def __init__(self, before: Sequence[str], after: Sequence[str]) -> None:
        super().__init__(None, before, after)
        places: dict[str, list[int]] = vars(self)["b2j"]
        self._steps_before = [0, *accumulate(1 + len(places.get(item, ())) for item in before)]
        self._left = min(STEPS_AN_ITEM * (len(before) + len(after)), MAX_STEPS)

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> Match:
        steps = self._steps_before[-1 if ahi is None else ahi] - self._steps_before[alo]
        if steps > self._left:
            return Match(alo, blo, 0)
        self._left -= steps
        return super().find_longest_match(alo, ahi, blo, bhi)
