"""Names in free text: suspect words and cued words, grown over their neighbours into whole names."""

import re
from collections.abc import Iterator

from improvements.pseudonymisation import addresses, bare, company, cues, suspects
from improvements.pseudonymisation.lexicon import COMMON, GRAMMAR, LISTED, SENTENCE
from improvements.pseudonymisation.spans import Kind, Span
from improvements.pseudonymisation.tokens import (
    PARTICLES,
    Belief,
    Token,
    believe,
    is_link,
    joined,
    past_particles,
    tokenise,
)

# A word this frequent is more likely the next word of the sentence than the rest of a name.
FREQUENT = 5.2
# The other particles are also plain words, which stand before any name.
_NO_WORDS = PARTICLES - {"de", "in", "op", "te", "het", "t", "al", "van", "d"}
_HOUSE_NUMBER = re.compile(r" \d{1,4}[a-z]?(?!\w|[.,:-]\d)")


def _continues(name: Token, links: list[Token], token: Token) -> bool:
    word = token.word
    if [link.folded for link in links] == ["in", "t"]:
        return word.frequency < FREQUENT
    if links and (
        links[-1].folded in ("in", "op", "het", "i") or (links[-1].text in ("a", "u", "te") and word.ordinary)
    ):
        return False
    if token.capital and token.start == name.end + 1 and name.following[0] == "-":
        return True
    if token.capital or (token.text.isupper() and name.text.isupper()):
        if name.word.usual and not (links or token.spared) and word.frequency < SENTENCE:
            return True
        plain = word.ordinary and (token.spared or word.frequency >= FREQUENT) and name.belief < Belief.SURE
        return (word.listed and not plain) or (
            word.frequency < FREQUENT and not (token.spared or token.calendar or plain)
        )
    return token.unusual and word.listed if name.capital else _continues_in_lower_case(name, links, token)


def _continues_in_lower_case(name: Token, links: list[Token], token: Token) -> bool:
    word = token.word
    unknown = word.frequency < LISTED or not (word.ordinary or word.derived or word.frequency >= COMMON)
    surname = word.family and word.frequency < (GRAMMAR if links or name.word.usual else FREQUENT)
    return token.unusual or (name.word.given and (surname or (unknown and not token.spared)))


def _precedes(token: Token, name: Token) -> bool:
    word = token.word
    if len(token.text) == 1:
        return token.text.isupper() and (token.text not in "AIU" or name.start > token.end + 1)
    if token.capital and name.capital:
        if token.following[0] == "-":
            return word.frequency < FREQUENT
        surname = not token.opens and (token.folded in PARTICLES or (word.family and not token.spared))
        return surname or word.given or token.unusual
    if token.folded in _NO_WORDS or (
        token.folded in ("van", "de") and name.word.family and not name.word.given
    ):
        return True
    return not name.capital and _precedes_in_lower_case(token, name)


def _precedes_in_lower_case(token: Token, name: Token) -> bool:
    word = token.word
    if word.usual and word.frequency < GRAMMAR and not (word.verb and name.word.given):
        return True
    unusual = token.unusual and (word.listed or not name.word.usual)
    return unusual or (word.given and word.frequency < FREQUENT and name.word.family)


def _grow_forwards(tokens: list[Token], text: str) -> None:
    for index, name in enumerate(tokens[:-1]):
        if name.belief and joined(name, tokens[index + 1], text):
            last = past_particles(tokens, index + 1, text)
            if _continues(name, tokens[index + 1 : last], tokens[last]):
                believe(tokens[index + 1 : last + 1], name.belief)
            elif is_link(after := tokens[index + 1]) and after.text[0].isupper() and after.text != "I":
                after.belief = name.belief


def _grow_backwards(tokens: list[Token], text: str) -> None:
    for name, token in zip(reversed(tokens), reversed(tokens[:-1]), strict=False):
        if name.belief > token.belief and joined(token, name, text) and _precedes(token, name):
            token.belief = name.belief


def _fill_gaps(tokens: list[Token], text: str) -> None:
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        between = (
            before.belief and after.belief and joined(before, token, text) and joined(token, after, text)
        )
        if between and (token.folded == "t" or (token.word.family and token.word.frequency < GRAMMAR)):
            believe([token], Belief.GUESS)


def _runs(tokens: list[Token], text: str) -> Iterator[list[Token]]:
    run: list[Token] = []
    for token in (token for token in tokens if token.belief):
        if run and not joined(run[-1], token, text):
            yield run
            run = []
        run.append(token)
    if run:
        yield run


def find(text: str, vocabulary: frozenset[str]) -> Iterator[Span]:
    tokens = tokenise(text, vocabulary)
    marks = (suspects.mark, cues.mark, bare.mark, company.mark)
    for step in (*marks, _grow_forwards, _grow_backwards, _fill_gaps):
        step(tokens, text)
    for run in _runs(tokens, text):
        guess = all(token.belief is Belief.GUESS for token in run)
        house = _HOUSE_NUMBER.match(text, run[-1].end)
        if house and run[-1].capital and not any(token.word.listed for token in run):
            yield from addresses.widen(Span(run[0].start, house.end(), Kind.ADDRESS, guess=True), text)
        else:
            yield Span(run[0].start, run[-1].end, Kind.PERSON, guess)
