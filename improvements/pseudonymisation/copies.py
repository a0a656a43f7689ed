"""Whether a draft gives away the message that it was written from."""

from improvements.pseudonymisation.terms import pieces

SHORTEST = 6  # Fewer words turn up in any longer text by chance.
LONGEST_QUOTE = 12
SHARE = 0.7


def _runs(words: list[str], length: int) -> set[tuple[str, ...]]:
    return set(zip(*(words[skip:] for skip in range(length)), strict=False))


def too_close(draft: str, source: str) -> bool:
    """The two are the same words, or share a long quotation or most of the word pairs of the shorter."""
    ours, theirs = pieces(draft), pieces(source)
    if min(len(ours), len(theirs)) < SHORTEST:
        return bool(ours) and ours == theirs
    if _runs(ours, LONGEST_QUOTE) & _runs(theirs, LONGEST_QUOTE):
        return True
    our_pairs, their_pairs = _runs(ours, 2), _runs(theirs, 2)
    return len(our_pairs & their_pairs) >= SHARE * min(len(our_pairs), len(their_pairs))
