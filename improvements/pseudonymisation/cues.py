"""Phrases that announce a name. After a strong one nearly any word is; after the others, a likely one."""

import re

from improvements.pseudonymisation.fields import PEOPLE

_KIN = (
    "wife|husband|son|daughter|mother|father|mom|mum|dad|brother|sister|partner|friend|colleague|boss"
    "|neighbou?r|uncle|aunt|cousin|dog|cat|vrouw|man|zoon(?:tje)?|dochter(?:tje)?|moeder|vader|broer(?:tje)?"
    "|zus(?:je)?|vriend(?:in)?|collega|buur(?:man|vrouw)|oom|tante|opa|oma|neef|nicht|hond|kat"
)
STRONG = re.compile(
    r"""\b(?:
        (?:(?:my|his|her|first|last|full|maiden|family|given|middle|\w{2,20}['’]s)\ name | surname
          | (?:mijn|m['’]?n|zijn|haar|volledige)\ naam | (?:voor|achter|roep|meisjes)naam
        )(?:\ is|\ was|['’]s|\ luidt|\ ?:)
      | (?:ik|hij|zij|ze|die)\ heet | op\ naam\ van | ten\ name\ van | t\.?[an]\.v\.? | attn:?
      | (?:u|je)\ spreekt\ met | named\ (?:him|her) | meneer | mevrouw | mijnheer | (?:de|geachte|beste)\ heer
      | (?:mr|mrs|mx|dhr|mevr|mw)\b\.? | (?<!\d\ )(?:ms|dr|prof)\.
    )[ *"']{1,4}""",
    re.I | re.X,
)
WEAK = re.compile(
    rf"""\b(?:i\ am|i['’]?m|this\ is|it['’]s|hi|hello|hey|dear|thanks|thank\ you|named?|called|calls?\ me
      | ask\ for|(?:spoke|speak|talked|talk|speaking)\ (?:to|with)|says|said|miss|ms|dr|sir|under|name\ is
      | naam(?:\ is)?|ik\ ben|dit\ is|hoi|hallo|beste|lieve|dag|geachte|bedankt|heet|genaamd|namens|volgens
      | gesproken\ met|goede(?:morgen|middag|navond)|(?:{_KIN}|{PEOPLE})(?:\ is)?
    )[,:]?[ *]{{1,4}}""",
    re.I | re.X,
)
SIGNATURE = re.compile(
    r"""(?:\b(?:regards|sincerely|cheers|best(?=,)|wishes|yours|thanks|thx|thank\ you|groet(?:en|jes)?|gr|grt
          | mvg|m\.v\.g|hoogachtend|liefs|bedankt)\b[,.!]?(?:\ van)?
      | (?<=[.!?])\ (?:--?|—)
    )\s{1,6}(?=(?:[^\W\d][\w.'’-]{0,30}+\ {0,2}){1,4}(?:\n|$))""",
    re.I | re.X,
)
