"""Judges each word by the lexicon, its capital and its place in the sentence. A doubtful word is a name."""

import re

from improvements.pseudonymisation import lexicon
from improvements.pseudonymisation.lexicon import FAMILIAR, GRAMMAR, LISTED, RARE
from improvements.pseudonymisation.tokens import Belief, Token

# A word that opens a sentence has a capital anyway, so it must be rarer, or less of a verb, to be suspect.
RARE_OPENER, COMMON_OPENER = 3.2, 5.1
_ARTICLES = "the a an my your our their de het een mijn uw jouw onze deze geen"
ARTICLES = frozenset(_ARTICLES.split())
_TOWARDS = re.compile(r"(?i)\b(?:in|from|to|via|near|or|naar|uit|vanuit|te) [*]{0,2}$")
_INITIALS = re.compile(r"[ABCEJLMOPRT]J|J[BCDPRT]")
_ACRONYM = re.compile(r"(?!Ma?c|De|Di|La|Le|Van|[OD]')\w+[A-Z]")
_LIVES = re.compile(
    r" (?:and I|en ik|is|was|has|had|here|said|told|prefers|likes|wants|lives|works"
    r"|hier|heeft|zei|wil|komt|gaat|woont|werkt)\b"
)
_ACTS = re.compile(r"[,:]|['’]s\b| [a-z]{2,12}(?:ed|s)\b")


def _is_destination(token: Token, text: str) -> bool:
    if not token.word.place or token.word.popular:
        return False
    towards = _TOWARDS.search(text, max(0, token.start - 10), token.start)
    return bool(towards) or token.folded in lexicon.regions()


def _listed(token: Token, text: str) -> Belief:
    word = token.word
    if _is_destination(token, text) or (token.spared and not (word.given and token.capital)):
        return Belief.NO
    short = len(token.text) < (5 - word.popular if token.text.isupper() else 3)
    if not token.capital and (short or not (token.text.islower() or token.text.isupper())):
        return Belief.NO
    sure = token.capital or (word.given and word.popular and len(token.text) > 3)
    return Belief.SURE if sure and len(token.text) > 2 and (word.popular or not word.place) else Belief.GUESS


def _is_noun(token: Token, before: Token | None) -> bool:
    return before is not None and before.folded in ARTICLES and token.start == before.end + 1


def _uncapitalised(token: Token, before: Token | None) -> Belief:
    long_enough = len(token.text) > (3 if token.text.islower() else 4) or token.foreign
    rare = token.word.frequency < RARE and not token.word.derived
    return Belief(long_enough and rare and not _is_noun(token, before))


def _unlisted(token: Token, before: Token | None) -> Belief:
    word = token.word
    if token.spared or (word.place and word.frequency >= RARE):
        return Belief.NO
    if not token.capital:
        return _uncapitalised(token, before)
    if _ACRONYM.match(token.text):
        return Belief.NO
    if word.frequency < LISTED and not word.derived and token.text.istitle():
        return Belief.SURE
    if token.opens:
        return Belief(word.frequency < RARE_OPENER and not word.derived)
    return Belief(word.frequency < (RARE if word.derived else FAMILIAR))


def _in_title(token: Token, before: Token | None, after: Token | None) -> bool:
    follows = before is not None and before.capital and not (before.opens or token.opens)
    return follows or (after is not None and after.capital and not after.opens)


def _opener(token: Token, text: str) -> Belief:
    if not token.word.given or token.word.frequency >= COMMON_OPENER:
        return Belief.NO
    if _LIVES.match(text, token.end):
        return Belief.SURE if token.word.popular else Belief.GUESS
    return Belief(bool(_ACTS.match(text, token.end)))


def _pair(first: Token, second: Token) -> Belief:
    if (first.spared and second.spared) or second.word.frequency >= GRAMMAR:
        return Belief.NO
    certain = first.word.popular and first.word.frequency < GRAMMAR
    return Belief.SURE if certain and not second.spared else Belief.GUESS


def _ambiguous(token: Token, before: Token | None, after: Token | None, text: str) -> Belief:
    """Bill, Grace and Roos are names where nothing else explains their capital."""
    word = token.word
    if not word.listed or token.calendar or (_is_noun(token, before) and not word.popular):
        return Belief.NO
    paired = after and after.capital and after.word.listed and text[token.end : after.start] == " "
    if after and paired and word.given and (word.usual or word.frequency < GRAMMAR):
        return _pair(token, after)
    if word.frequency >= GRAMMAR:
        spaced = before is not None and text[before.end : token.start] == " "
        inside = before is not None and spaced and (before.text.islower() or before.opens)
        return Belief(inside and word.given and (word.popular or word.usual))
    if token.spared or _in_title(token, before, after):
        return Belief.NO
    return _opener(token, text) if token.opens else Belief.GUESS


def _is_one_place(first: Token, second: Token) -> bool:
    if first.folded in ("san", "los", "las", "fort") and second.start == first.end + 1:
        return True
    return not first.word.popular and f"{first.folded} {second.folded}" in lexicon.places()


def mark(tokens: list[Token], text: str) -> None:
    for before, token, after in zip([None, *tokens], tokens, [*tokens[1:], None], strict=False):
        if len(token.text) < 2 and not token.foreign:
            continue
        if before and _is_one_place(before, token):
            before.belief = Belief.NO
        elif _INITIALS.fullmatch(token.text):
            token.belief = Belief(not token.spared)
        elif token.word.ordinary:
            token.belief = _ambiguous(token, before, after, text) if token.capital else Belief.NO
        elif text[token.end : token.end + 2] not in ("'t", "’t"):
            token.belief = _listed(token, text) if token.word.listed else _unlisted(token, before)
