"""What the name of a JSON field says about its value."""

import re
from functools import lru_cache

from improvements.pseudonymisation import lexicon
from improvements.pseudonymisation.spans import Kind

PEOPLE = (
    "user|customer|client|member|passenger|patient|guest|employee|person|contact|subject|owner|holder"
    "|cardholder|recipient|sender|author|student|travell?er|driver|buyer|payee|payer|beneficiary"
    "|caller|requester|assignee|profile|klant|gebruiker|lid|passagier|reiziger|medewerker|persoon"
    "|contactpersoon|ontvanger|afzender|eigenaar|rekeninghouder"
)
_PARTIES = "applicant|insured|submitter|billing|shipping|bill_to|ship_to|debiteur|verzekerde|aanvrager"
_THEIRS = "account|order|reservation|booking|payment|ticket|policy|case|loyalty|bestel|relatie|polis|dossier"
_NUMBER = "_?(?:id|number|no|nr|num|nummer|code|ref|reference)"
_RULES = {
    Kind.SECRET: r"password|passwd|pwd|passphrase|passcode|wachtwoord|secret|token"
    r"|(?:api|access|private)_?key|authorization|pin(?:_?code)?|cv[vc]|otp|cookie|security_(?:code|answer)",
    Kind.EMAIL: r"e?_?mail(?:_?add?ress?)?",
    Kind.IP: r"ip(?:_?add?ress?)?",
    Kind.PHONE: rf"(?:phone|telephone|tel|mobile|fax|msisdn|telefoon|mobiel|gsm)(?:{_NUMBER})?",
    Kind.BIRTH_DATE: r"dob|birth(?:_?da(?:te|y))?|born|geb(?:oorte)?_?dat(?:um)?|geboren",
    Kind.IBAN: rf"iban|(?:bank_?account|routing)(?:{_NUMBER})?|(?:bank)?rekening{_NUMBER}",
    Kind.CARD: rf"(?:card|kaart|pas){_NUMBER}|last_?(?:four|4)(?:_digits)?",
    Kind.NATIONAL_ID: rf"ssn|bsn|nino|(?:passport|paspoort|rijbewijs)(?:{_NUMBER})?"
    rf"|(?:national|tax|social_security|licen[cs]e|burgerservice|rijksregister){_NUMBER}|kenteken|license_plate",
    Kind.POSTCODE: r"zip(?:_?code)?|post(?:al)?_?code",
    Kind.ADDRESS: r"(?:bezorg|aflever|factuur|woon|post|verzend)?add?ress?(?:_?line)?|street(?:_name)?"
    r"|straat(?:naam)?|(?:house|huis)_?(?:number|nummer|nr)|woonplaats|birth_?place|geboorteplaats"
    r"|lat|latitude|lng|lon|longitude",
    Kind.ID: rf"(?:{PEOPLE}|{_PARTIES}|{_THEIRS}){_NUMBER}|user_?name|gebruikersnaam|login|imei|iccid",
    Kind.PERSON: rf"(?:first|last|full|given|family|middle|maiden|sur|fore|nick|legal|f|l|{PEOPLE})_?name"
    r"|(?:voor|achter|roep|meisjes|familie|klant|volledige_)naam|tussenvoegsel|voorletters|initials"
    r"|tenaamstelling",
}
_FIELDS = {kind: re.compile(rf"(?:^|_)(?:{rule})(?:_?\d)?$") for kind, rule in _RULES.items()}
_PERSON = re.compile(rf"(?:^|_)(?:{PEOPLE}|{_PARTIES})(?:s|en)?(?:_(?:details|info|data))?$")
_SOMEBODY = re.compile(
    rf"(?:^|_)(?:(?:{PEOPLE}|attendee|participant|deelnemer)s|by|door|assigned_to|from|van|to|aan|cc)$"
)
_CONTACT = {Kind.EMAIL, Kind.PHONE, Kind.BIRTH_DATE, Kind.PERSON}
_IN_ADDRESS = re.compile(r"city|town|plaats|stad|line|number|nummer|nr|unit|apartment")
_LABELS = ("name", "key", "label", "field", "naam", "veld")


def _snake(key: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[ .-]", "_", key[-80:]).lower().removesuffix("__c")  # Salesforce's.


@lru_cache(maxsize=2048)
def _kind(name: str) -> Kind | None:
    names = (name,) if name.endswith("tokens") else (name, name.removesuffix("s"), name.removesuffix("es"))
    return next((kind for kind, field in _FIELDS.items() if any(map(field.search, names))), None)


def kind_of(key: str, parent: str = "", of_person: bool = False) -> Kind | None:
    """A bare `name` or `id` is personal only in the record of a person: products have them too."""
    name = _snake(key)
    if of_person and name in ("name", "naam", "display_name", "first", "last", "given", "family", "id"):
        return Kind.ID if name == "id" else Kind.PERSON
    if _IN_ADDRESS.search(name) and _kind(_snake(parent)) is Kind.ADDRESS:
        return _kind(name) or Kind.ADDRESS
    return _kind(name)


def kinds_of(keys: list[str], parent: str = "") -> list[Kind | None]:
    of_person = _is_person(parent, keys)
    return [kind_of(key, parent, of_person) for key in keys]


def columns(headings: object) -> list[Kind | None] | None:
    """If these are the headings of a table with a personal column: what each column holds."""
    if not (isinstance(headings, list) and all(isinstance(each, str) and each for each in headings)):
        return None
    return kinds if any(kinds := kinds_of(headings)) else None


def is_value(key: str) -> bool:
    """As in `"lastname": {"value": …}` and `{"key": "lastname", "value": …}`."""
    return key.lower() in ("value", "values", "waarde")


def named_in(record: dict[object, object]) -> Kind | None:
    labels = (value for key, value in record.items() if str(key).lower() in _LABELS)
    return next(filter(None, (kind_of(label) for label in labels if isinstance(label, str))), None)


def handle(key: str, value: object) -> Kind | None:
    """`"user": "bluefox"` is someone's id, where `"sender": "agent"` is nobody's."""
    if not (
        isinstance(value, str) and re.fullmatch(r"[a-z][\w.-]{2,40}", value) and _PERSON.search(_snake(key))
    ):
        return None
    return None if lexicon.entry(value).ordinary else Kind.ID


def lead(key: str) -> str:
    """The key as context for its value. A bare `name` would make a person of every product."""
    if _SOMEBODY.search(_snake(key)):
        return "contact: "
    return "" if key.lower() in ("", "name", "naam") else f"{key[-40:]}: "


def _is_person(parent: str, keys: list[str]) -> bool:
    name = _snake(parent)
    return bool(name == "name" or _PERSON.search(name)) or any(_kind(_snake(key)) in _CONTACT for key in keys)
