"""Names in free text, from the lexicon, capitals, cues and neighbours. When in doubt a word is masked."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from improvements.pseudonymisation import addresses, cues, dates, lexicon
from improvements.pseudonymisation.lexicon import FAMILIAR, GRAMMAR, LISTED, RARE
from improvements.pseudonymisation.spans import Kind, Span

_LETTERS = r"[^\W\d_](?:[^\W\d_]|[\u0300-\u036f\u0900-\u0963\u0981-\u0dff])*+"
WORD = re.compile(rf"(?:\b[OoDd]['’](?=[^\W\d_]{{3}}))?{_LETTERS}")
_PARTICLES = "van de der den ten ter te het t op in v d vd el al bin ibn von zu da di du la le del dos"
PARTICLES = frozenset(_PARTICLES.split())
ARTICLES = frozenset(("the", "a", "an", "my", "your", "de", "het", "een", "mijn", "uw"))
_CALENDAR = re.compile(
    rf"{dates.MONTH}|(?:mon|tues|wednes|thurs|fri|satur|sun)days?|(?:maan|dins|woens|donder|vrij|zater|zon)dag"
)
_TOWARDS = re.compile(r"(?i)\b(?:in|from|to|via|near|or|naar|uit|vanuit|te) [*]{0,2}$")
_INITIALS = re.compile(r"[ABCEJLMOPRT]J|J[BCDPRT]")
_ACRONYM = re.compile(r"(?!Ma?c|De|Di|La|Le|Van|[OD]')\w+[A-Z]")
_ACTS = re.compile(
    r"[,:]|['’]s\b| (?:and I|en ik|is|was|has|had|here|hier|heeft|zei|wil|komt|gaat|woont|said|told"
    r"|[a-z]{2,12}(?:ed|s))\b"
)
_HOUSE_NUMBER = re.compile(r" \d{1,4}[a-z]?(?!\w|[.,:-]\d)")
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
    def calendar(self) -> bool:
        return bool(_CALENDAR.fullmatch(self.folded))

    @property
    def unusual(self) -> bool:
        word = self.word
        return not (word.ordinary or self.spared) and (
            word.listed or (word.frequency < FAMILIAR and not word.derived)
        )


def _tokens(text: str, vocabulary: frozenset[str]) -> list[Token]:
    matches = list(WORD.finditer(text))
    words = [lexicon.fold(match[0][: lexicon.LONGEST_WORD]) or "-" for match in matches]
    language, tokens, previous = lexicon.language_of(words), [], 0
    for match, word in zip(matches, words, strict=True):
        opens = not tokens or text[previous : match.start()] not in (" ", ", ", " & ")
        following = text[match.end() : match.end() + 2]
        entry = lexicon.look_up(word, language)
        tokens.append(Token(*match.span(), match[0], word, entry, opens, word in vocabulary, following))
        previous = match.end()
    return tokens


def _listed(token: Token, text: str) -> Belief:
    word = token.word
    if (
        word.place
        and not word.popular
        and (
            token.folded in lexicon.regions() or _TOWARDS.search(text, max(0, token.start - 10), token.start)
        )
    ):
        return Belief.NO
    if token.spared and not (word.given and token.capital):
        return Belief.NO
    short = len(token.text) < (5 - word.popular if token.text.isupper() else 3)
    if short and not token.capital:
        return Belief.NO
    sure = token.capital or (word.given and len(token.text) > 3)
    return Belief.SURE if sure and len(token.text) > 2 and (word.popular or not word.place) else Belief.GUESS


def _is_noun(token: Token, before: Token | None) -> bool:
    return before is not None and before.folded in ARTICLES and token.start == before.end + 1


def _unlisted(token: Token, before: Token | None) -> Belief:
    word = token.word
    if (
        token.spared
        or (word.place and word.frequency >= RARE)
        or (token.capital and _ACRONYM.match(token.text))
    ):
        return Belief.NO
    if not token.capital:
        long_enough = (
            len(token.text) > 4 or (len(token.text) == 4 and token.text.islower()) or token.folded > "ɐ"
        )
        return Belief(
            long_enough and word.frequency < RARE and not word.derived and not _is_noun(token, before)
        )
    if word.frequency < LISTED and not word.derived and token.text.istitle():
        return Belief.SURE
    if token.opens:
        return Belief(word.frequency < 3.2 and not word.derived)
    return Belief(word.frequency < (RARE if word.derived else FAMILIAR))


def _ambiguous(token: Token, before: Token | None, after: Token | None, text: str) -> Belief:
    """Bill, Grace and Roos are names where nothing else explains their capital."""
    word = token.word
    if not (token.capital and word.listed) or token.calendar or word.frequency >= GRAMMAR:
        return Belief.NO
    if after and after.capital and after.word.listed and text[token.end : after.start] == " " and word.given:
        return Belief(not (token.spared and after.spared) and after.word.frequency < GRAMMAR)
    titled = (before and before.capital and not before.opens and not token.opens) or (
        after and after.capital and not after.opens
    )
    if token.spared or titled:
        return Belief.NO
    if token.opens:
        return Belief(word.given and word.frequency < 5.1 and bool(_ACTS.match(text, token.end)))
    return Belief.GUESS


def _alone(tokens: list[Token], text: str) -> None:
    for before, token, after in zip([None, *tokens], tokens, [*tokens[1:], None], strict=False):
        if len(token.text) < 2 and token.folded < "ɐ":
            continue
        if before and not before.word.popular and f"{before.folded} {token.folded}" in lexicon.places():
            before.belief = Belief.NO
        elif _INITIALS.fullmatch(token.text):
            token.belief = Belief(not token.spared)
        elif token.word.ordinary:
            token.belief = _ambiguous(token, before, after, text) if token.text[0].isupper() else Belief.NO
        elif text[token.end : token.end + 2] not in ("'t", "’t"):
            token.belief = _listed(token, text) if token.word.listed else _unlisted(token, before)


def _fits_strong(token: Token) -> bool:
    word = token.word
    if token.capital or (len(token.text) == 1 and token.text.isupper()):
        return word.listed or word.frequency < GRAMMAR or (len(token.text) == 1 and token.text != "I")
    return not (word.ordinary or word.derived) or word.given or (word.family and word.frequency < GRAMMAR)


def _fits_weak(token: Token) -> bool:
    word = token.word
    if token.capital:
        if token.following[:1] == " " and token.following.islower() and word.frequency >= GRAMMAR:
            return False
        named = word.given or (word.family and not token.spared and word.frequency < GRAMMAR)
        return named or not (word.ordinary or word.place or token.spared or word.frequency >= FAMILIAR)
    return token.unusual and len(token.text) > 2 and (word.listed or word.frequency < 3)


def _fits_signature(token: Token) -> bool:
    word = token.word
    return _fits_weak(token) or word.frequency < (GRAMMAR if word.given else 0 if token.spared else RARE)


def _cued(tokens: list[Token], text: str) -> None:
    position = {token.start: index for index, token in enumerate(tokens)}
    for cue, fits in (
        (cues.STRONG, _fits_strong),
        (cues.WEAK, _fits_weak),
        (cues.SIGNATURE, _fits_signature),
    ):
        for match in cue.finditer(text):
            if (first := position.get(match.end())) is None:
                continue
            last = _past_particles(tokens, first, text) if cue is not cues.WEAK else first
            if fits(tokens[last]):
                _believe(tokens[first : last + 1], Belief.SURE)
            elif fits(tokens[first]) and tokens[first].folded not in PARTICLES:
                tokens[first].belief = Belief.SURE


def _believe(tokens: list[Token], belief: Belief) -> None:
    for token in tokens:
        token.belief = max(token.belief, belief)


def _joined(left: Token, right: Token, text: str) -> bool:
    gap = text[left.end : right.start]
    return bool(_JOINS.fullmatch(gap)) and (gap[0] not in "./" or len(left.text) == 1)


def _is_link(token: Token) -> bool:
    return token.folded in PARTICLES or len(token.text) == 1


def _past_particles(tokens: list[Token], index: int, text: str) -> int:
    """The first word from `index` on that is neither an initial nor the van or de of a surname."""
    stop = min(index + 4, len(tokens) - 1)
    while index < stop and _is_link(tokens[index]) and _joined(tokens[index], tokens[index + 1], text):
        index += 1
    return index


def _continues(name: Token, links: list[Token], token: Token) -> bool:
    word = token.word
    if links and (
        links[-1].folded in ("in", "op", "het", "i") or (links[-1].text in ("a", "u", "te") and word.ordinary)
    ):
        return False
    if token.capital and token.start == name.end + 1 and name.following[0] == "-":
        return True
    if token.capital or (token.text.isupper() and name.text.isupper()):
        plain = word.ordinary and (token.spared or word.frequency >= 5) and name.belief < Belief.SURE
        return (word.listed and not plain) or (
            word.frequency < 5 and not (token.spared or token.calendar or plain)
        )
    if name.capital:
        return token.unusual and word.listed
    return token.unusual or (word.family and word.frequency < (GRAMMAR if links else 5.2) and name.word.given)


def _precedes(token: Token, name: Token) -> bool:
    word = token.word
    if len(token.text) == 1:
        return token.text.isupper() and (token.text not in "AIU" or name.start > token.end + 1)
    if token.capital and name.capital:
        surname = token.folded in PARTICLES and not token.opens
        if token.following[0] == "-":
            return word.frequency < 5
        return (
            surname or word.given or (word.family and not token.opens and not token.spared) or token.unusual
        )
    return token.folded in PARTICLES - {"de", "in", "op", "te", "het", "t", "al", "van", "d"} or (
        not name.capital and (token.unusual or (word.given and word.frequency < 5.2 and name.word.family))
    )


def _extend(tokens: list[Token], text: str) -> None:
    """A name draws in its neighbours: forwards over particles to a surname, then backwards."""
    for index, name in enumerate(tokens[:-1]):
        if name.belief and _joined(name, tokens[index + 1], text):
            last = _past_particles(tokens, index + 1, text)
            if _continues(name, tokens[index + 1 : last], tokens[last]):
                _believe(tokens[index + 1 : last + 1], name.belief)
            elif _is_link(after := tokens[index + 1]) and after.text[0].isupper() and after.text != "I":
                after.belief = name.belief
    for name, token in zip(reversed(tokens), reversed(tokens[:-1]), strict=False):
        if name.belief > token.belief and _joined(token, name, text) and _precedes(token, name):
            token.belief = name.belief


def _runs(tokens: list[Token], text: str) -> Iterator[list[Token]]:
    run: list[Token] = []
    for token in (token for token in tokens if token.belief):
        if run and not _joined(run[-1], token, text):
            yield run
            run = []
        run.append(token)
    if run:
        yield run


def find(text: str, vocabulary: frozenset[str]) -> Iterator[Span]:
    tokens = _tokens(text, vocabulary)
    _alone(tokens, text)
    _cued(tokens, text)
    _extend(tokens, text)
    for run in _runs(tokens, text):
        guess = all(token.belief is Belief.GUESS for token in run)
        house = _HOUSE_NUMBER.match(text, run[-1].end)
        if house and run[-1].capital and not any(token.word.listed for token in run):
            yield from addresses.widen(Span(run[0].start, house.end(), Kind.ADDRESS, guess=True), text)
        else:
            yield Span(run[0].start, run[-1].end, Kind.PERSON, guess)
