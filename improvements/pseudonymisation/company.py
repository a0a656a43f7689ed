"""Names that their company gives away: initials or particles before them, or another name beside them."""

import re
from itertools import pairwise

from improvements.pseudonymisation.lexicon import SENTENCE
from improvements.pseudonymisation.tokens import Belief, Token, believe

# Little but a surname begins like this.
_OPENING = re.compile(
    r"""(?<![\w.'’/-])(?:
        (?i:van\ (?:de[rn]|['’]t)|v[./]?d\.?|op\ den)\ (?=\w)
      | (?:[A-Z]\.\ ?){1,4}(?:(?:van|de|den|der|te|ten|ter|in|op|uit|het|['’]t|el|al)\ ){0,2}(?=[A-Z][a-z])
      | [b-hj-mprv-w]\.?\ (?:van\ de|van|de|den|ten|ter)\ (?=\w)
    )(?P<name>[^\W\d_]+)""",
    re.X,
)
_AND = re.compile(r",? (?:and|or|en) | [&/+] ")


def _mark_openings(tokens: list[Token], text: str) -> None:
    position = {token.start: index for index, token in enumerate(tokens)}
    for match in _OPENING.finditer(text):
        first, last = position.get(match.start()), position.get(match.start("name"))
        if first is None or last is None:
            continue
        word = tokens[last].word
        archaic = match[0].lower().startswith("van de")
        if archaic or not word.ordinary or (word.family and word.frequency < SENTENCE):
            believe(tokens[first : last + 1], Belief.GUESS)


def _mark_companions(tokens: list[Token], text: str) -> None:
    """What is listed with a name is likely one too."""
    pairs = [*pairwise(tokens), *zip(tokens, tokens[2:], strict=False)]
    named = (pair for pair in pairs if pair[0].belief or pair[1].belief)
    for pair in (pair for pair in named if _AND.fullmatch(text, pair[0].end, pair[1].start)):
        for name, token in (pair, pair[::-1]):
            word = token.word
            likely = token.unusual or (word.usual and token.calendar) or (token.capital and not token.opens)
            if name.belief and name.word.given and likely and not (token.spared or word.place):
                believe([token], Belief.GUESS)


def mark(tokens: list[Token], text: str) -> None:
    _mark_openings(tokens, text)
    _mark_companions(tokens, text)
