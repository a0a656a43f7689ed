"""The words of a text, each with what is known about it and how far it is believed to be a name."""

import re
from dataclasses import dataclass
from enum import IntEnum

from improvements.pseudonymisation import dates, fields, lexicon
from improvements.pseudonymisation.lexicon import FAMILIAR

_LETTERS = r"[^\W\d_](?:[^\W\d_]|[\u0300-\u036f\u0900-\u0963\u0981-\u0dff])*+"
_WORD = re.compile(rf"(?:\b[OoDd]['’](?=[^\W\d_]{{3}}))?{_LETTERS}")
_PARTICLES = "van de der den ten ter te het t op in v d vd el al bin ibn von zu da di du la le del dos"
PARTICLES = frozenset(_PARTICLES.split())
_CALENDAR = re.compile(
    rf"{dates.MONTH}|(?:mon|tues|wednes|thurs|fri|satur|sun)days?|(?:maan|dins|woens|donder|vrij|zater|zon)dag"
)
_JOINS = re.compile(r" {1,2}|-|\. ?| ['’]|/")


class Belief(IntEnum):
    NO = 0
    GUESS = 1
    SURE = 2


@dataclass(slots=True)
class Token:
    start: int
    end: int
    text: str
    folded: str
    word: lexicon.Word
    opens: bool  # Its capital may be that of a sentence, a cell or a list item.
    spared: bool
    following: str
    belief: Belief = Belief.NO

    @property
    def capital(self) -> bool:
        return self.text[0].isupper() and not self.text.isupper()

    @property
    def foreign(self) -> bool:
        """Not in the Latin script."""
        return self.folded >= "\u0250"

    @property
    def calendar(self) -> bool:
        return bool(_CALENDAR.fullmatch(self.folded))

    @property
    def unusual(self) -> bool:
        word = self.word
        return not (word.ordinary or self.spared) and (
            word.listed or (word.frequency < FAMILIAR and not word.derived)
        )


def tokenise(text: str, vocabulary: frozenset[str]) -> list[Token]:
    matches = list(_WORD.finditer(text))
    words = [lexicon.fold(match[0][: lexicon.LONGEST_WORD]) or "-" for match in matches]
    language, previous = lexicon.language_of(words), 0
    tokens: list[Token] = []
    for match, word in zip(matches, words, strict=True):
        opens = not tokens or text[previous : match.start()] not in (" ", ", ", " & ")
        following = text[match.end() : match.end() + 2]
        entry = lexicon.look_up(word, language)
        spared = word in vocabulary or _is_heading(word, entry)
        tokens.append(Token(*match.span(), match[0], word, entry, opens, spared, following))
        previous = match.end()
    return tokens


def _is_heading(folded: str, word: lexicon.Word) -> bool:
    """Such as klantnr or FirstName, which are as rare as a name."""
    return len(folded) > 5 and word.frequency < FAMILIAR and not word.listed and bool(fields.kind_of(folded))


def believe(tokens: list[Token], belief: Belief) -> None:
    for token in tokens:
        token.belief = max(token.belief, belief)


def joined(left: Token, right: Token, text: str) -> bool:
    gap = text[left.end : right.start]
    return bool(_JOINS.fullmatch(gap)) and (gap[0] not in "./" or len(left.text) == 1)


def is_link(token: Token) -> bool:
    return token.folded in PARTICLES or len(token.text) == 1


def past_particles(tokens: list[Token], index: int, text: str) -> int:
    """The first word from `index` on that is neither an initial nor the van or de of a surname."""
    stop = min(index + 4, len(tokens) - 1)
    while index < stop and is_link(tokens[index]) and joined(tokens[index], tokens[index + 1], text):
        index += 1
    return index
