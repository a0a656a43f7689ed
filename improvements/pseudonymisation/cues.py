"""Phrases that announce a name. After a strong one nearly any word is; after the others, a likely one."""

import re

from improvements.pseudonymisation.bare import stands_alone
from improvements.pseudonymisation.fields import PEOPLE
from improvements.pseudonymisation.lexicon import FAMILIAR, GRAMMAR, RARE
from improvements.pseudonymisation.tokens import PARTICLES, Belief, Token, believe, past_particles

_KIN = (
    "wife|husband|son|daughter|mother|father|mom|mum|dad|brother|sister|partner|friend|colleague|boss"
    "|neighbou?r|uncle|aunt|cousin|dog|cat|vrouw|man|zoon(?:tje)?|dochter(?:tje)?|moeder|vader|broer(?:tje)?"
    "|zus(?:je)?|vriend(?:in)?|collega|buur(?:man|vrouw)|oom|tante|opa|oma|neef|nicht|hond|kat"
    "|ex|(?:girl|boy)friend|fianc[eé]e?|kid|child|baby|niece|nephew|grand(?:son|daughter|ma|pa|mother|father)"
    "|(?:room|flat|house)?mate|kind(?:je)?|klein(?:zoon|dochter)|schoon(?:moeder|vader|zus)|zwager|huisgenoot"
)
_ROLES = (
    "manager|agent|engineer|technician|courier|assistant|landlord|tenant|teacher|nurse|coach|doctor"
    "|chauffeur|bezorger|monteur|adviseur|behandelaar|begeleider|juf|meester|huisarts|verhuurder|huurder"
)
_STRONG = re.compile(
    r"""\b(?:
        (?:(?:my|his|her|first|last|full|maiden|family|given|middle|\w{2,20}['’]s)\ name | surname
          | (?:mijn|m['’]?n|zijn|haar|volledige)\ naam | (?:voor|achter|roep|meisjes)naam
        )(?:\ is|\ was|['’]?s|\ luidt|\ ?:)
      | (?:first|last|sur)name | (?:voor|achter)naam | fam\.
      | (?:ik|hij|zij|ze|die)\ heet | op\ naam\ van | ten\ name\ van | t\.?[an]\.v\.? | attn:?
      | (?:u|je)\ spreekt\ met | named\ (?:him|her) | meneer | mevrouw | mijnheer | (?:de|geachte|beste)\ heer
      | (?:mr|mrs|mx|dhr|mevr|mw)\b\.? | (?<!\d\ )(?:ms|dr|prof)\.
    )[ *"']{1,4}""",
    re.I | re.X,
)
_WEAK = re.compile(
    rf"""\b(?:i\ am|i['’]?m|this\ is|it['’]s|hi|hello|hey|dear|thanks|thank\ you|named?|called|calls?\ me
      | ask\ for|(?:spoke|speak|talked|talk|speaking)\ (?:to|with)|says|said|miss|ms|dr|sir|under|name\ is
      | naam(?:\ is)?|ik\ ben|dit\ is|hoi|hallo|beste|lieve|dag|geachte|bedankt|heet|genaamd|namens|volgens
      | gesproken\ met|goede(?:morgen|middag|navond)|(?:{_KIN}|{_ROLES}|{PEOPLE})(?:\ is)?
      | its(?=\ \w+\ (?:again|here))|behalf\ of|goes\ by
      | (?:hoi|hallo|dag|middag|morgen|avond),?\ met|ene|afz\.?
    )(?:[,:]|\ -)?[ *]{{1,4}}""",
    re.I | re.X,
)
_SURNAME = re.compile(
    r"""\b(?:name|under|ask\ for|dr\.?|doctor|miss|ms\.?|out\ to|naam|onder|staat\ op|dokter|familie
      | vra(?:ag|gen)\ (?:\w+\ )?naar|(?:^|(?<=[,.!]\ )|(?<=hoi\ )|(?<=hallo\ ))met
    ):?\ """,
    re.I | re.X,
)
_SIGNATURE = re.compile(
    r"""(?:\b(?:regards|sincerely|cheers|best(?=,)|wishes|yours|thanks|thx|thank\ you|groet(?:en|jes)?|gr|grt
          | mvg|m\.v\.g|hoogachtend|liefs|bedankt)\b[,.!]?(?:\ van)?
      | (?<=[.!?])\ (?:--?|—)
    )\s{1,6}(?=(?:[^\W\d][\w.'’-]{0,30}+\ {0,2}){1,4}(?:\n|$))""",
    re.I | re.X,
)


def _fits_strong(token: Token) -> bool:
    word = token.word
    if token.capital or (len(token.text) == 1 and token.text.isupper()):
        return word.listed or word.frequency < GRAMMAR or (len(token.text) == 1 and token.text != "I")
    return not (word.ordinary or word.derived) or word.given or (word.family and word.frequency < GRAMMAR)


def _fits_weak(token: Token) -> bool:
    word = token.word
    if token.capital:
        opens_clause = token.following[:1] == " " and token.following.islower()  # Hi, Can you help?
        if opens_clause and word.frequency >= GRAMMAR:
            return False
        named = word.given or (word.family and not token.spared and word.frequency < GRAMMAR)
        return named or not (word.ordinary or word.place or token.spared or word.frequency >= FAMILIAR)
    if token.text.islower() and not token.spared and word.usual:
        return word.frequency < GRAMMAR or not word.ordinary
    rare = word.frequency < 3 or (token.text.islower() and word.uninflected)
    return token.unusual and len(token.text) > 2 and (word.listed or rare)


def _fits_surname(token: Token) -> bool:
    return token.word.family and token.word.frequency < GRAMMAR and not token.spared


def _fits_signature(token: Token) -> bool:
    word = token.word
    if word.usual and not token.following.strip(" .!\n"):
        return True
    return _fits_weak(token) or word.frequency < (GRAMMAR if word.given else 0 if token.spared else RARE)


_CUES = (
    (_STRONG, _fits_strong),
    (_WEAK, _fits_weak),
    (_SURNAME, _fits_surname),
    (_SIGNATURE, _fits_signature),
)


def mark(tokens: list[Token], text: str) -> None:
    position = {token.start: index for index, token in enumerate(tokens)}
    for cue, fits in _CUES:
        for match in cue.finditer(text):
            if (first := position.get(match.end())) is None:
                continue
            last = past_particles(tokens, first, text) if cue is not _WEAK else first
            name = tokens[last]
            if cue is _SURNAME:
                if fits(name) and stands_alone(name, next(iter(tokens[last + 1 : last + 2]), None)):
                    believe(tokens[first : last + 1], Belief.GUESS)
            elif fits(name) or (last > first and (not name.word.ordinary or tokens[last - 1].folded == "t")):
                sure = cue is _STRONG or name.capital or (name.word.popular and not name.word.ordinary)
                believe(tokens[first : last + 1], Belief.SURE if sure else Belief.GUESS)
            elif fits(tokens[first]) and tokens[first].folded not in PARTICLES:
                tokens[first].belief = Belief.SURE
