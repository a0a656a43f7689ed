"""Lower-case names that are also words, or that no list has: a name stands bare, where a noun does not."""

import re

from improvements.pseudonymisation.lexicon import GRAMMAR
from improvements.pseudonymisation.tokens import Belief, Token

_LEADS = """
    to for with by from and or aan voor met door van naar tegen en of
    about but is was its s im not that if when because did does has can could would should think thanks thx
    hi hey hello ok yes so tell told ask asked call called text email message ping invite add remove give
    let pay paid send sent met cc remind contact saw see
    over maar dat dit als omdat want niet heeft had kan kun je zou wil moet bel app mail vraag geef laat haal
    zet zoek sprak zag heb bij net ook bedankt dank hoi hallo ja nee
"""
# After one of these a word may as well be a verb: "to mark the ticket", "and grant me access".
_BEFORE_A_VERB = "to and or but so not can could would should did does en of je"
_AFTER_A_VERB = """
    the a an my your our their his her this that these those it me us them him you u i we they all not so to
    as up off out down de het een mijn me ons ik je dat
"""
LEADS, BEFORE_A_VERB, AFTER_A_VERB = (set(words.split()) for words in (_LEADS, _BEFORE_A_VERB, _AFTER_A_VERB))
# From this frequency on, the next word is part of the sentence, and no noun that this one describes.
FUNCTION_WORD = 5.0
_VERB = re.compile(r"\w{2,}(?:ed|s|t|de|te)|ge\w{4,}")


def stands_alone(token: Token, after: Token | None) -> bool:
    if after is None or token.following[:1] != " " or after.start > token.end + 1:
        return token.following[:1] not in ("-", "_") and token.following not in ("'t", "’t")
    return after.word.frequency >= FUNCTION_WORD or bool(_VERB.fullmatch(after.text))


def _is_name(token: Token, lead: str | None, after: Token | None) -> bool:
    """`lead` is the word before, or None where a sentence or a clause begins."""
    if lead is not None and lead not in LEADS:
        return False
    word = token.word
    next_word = after.folded if after and after.start == token.end + 1 else None
    if word.usual and word.frequency < GRAMMAR and not token.calendar:
        if (lead is None or lead in BEFORE_A_VERB) and next_word in AFTER_A_VERB and word.verb:
            return False
        surname = bool(next_word and after and after.word.family)
        return surname or stands_alone(token, after)
    spoken = token.text.islower() and len(token.text) > 2 and re.search("[aeiouy]", token.folded)
    rare = bool(spoken) and token.unusual and word.uninflected and not word.place
    return rare and stands_alone(token, after)


def mark(tokens: list[Token], text: str) -> None:
    for before, token, after in zip([None, *tokens], tokens, [*tokens[1:], None], strict=False):
        if not (token.belief or token.spared) and (token.opens or not token.capital):
            lead = before.folded if before and text[before.end : token.start] == " " else None
            contracted = before and text[before.end : token.start] in ("'", "’")
            token.belief = Belief(not contracted and _is_name(token, lead, after))
