"""What is known about a word out of context: how common it is, and whether people are called that.

Frequencies come from wordfreq; names, places and basic words from Faker. All of it loads on first use.
"""

import pkgutil
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from string import ascii_lowercase
from typing import Any, NamedTuple

# Frequencies are on the Zipf scale: 3 is once in a million words, 6 once in a thousand.
LISTED, RARE, FAMILIAR, COMMON, GRAMMAR, SENTENCE = 2.0, 2.7, 3.6, 4.3, 5.6, 5.8
LONGEST_WORD, LONGEST_BARE = 48, 8
ENDINGS = ("s", "es", "ed", "d", "ing", "ly", "able", "ness", "ment", "en", "je", "jes", "tje", "tjes", "ers")
ABSTRACT = (
    "tion",
    "tions",
    "ility",
    "ology",
    "ised",
    "ized",
    "ising",
    "izing",
    "heid",
    "atie",
    "eren",
    "lijk",
)
BEGINNINGS = ("un", "re", "non", "pre", "de", "mis", "sub", "on", "her", "ge", "in", "op", "af", "om")
_LOCALES = {"en": ("en_US", "en_GB"), "nl": ("nl_NL", "nl_BE")}
_STROKES = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "’": "'"})


class Word(NamedTuple):
    frequency: float
    given: bool
    family: bool
    ordinary: bool  # It has an everyday meaning, whether or not it is also a name.
    derived: bool  # An inflection, a compound or a slip of the keyboard.
    place: bool
    popular: bool  # A name in many countries, or a usual first name in English or Dutch.
    usual: bool  # A first name that people who write this language often have.
    verb: bool
    uninflected: bool  # Short, and without the plural or the tenses that a word would have.

    @property
    def listed(self) -> bool:
        return self.given or self.family


def fold(text: str) -> str:
    """Without case or accents."""
    if text.isascii():
        return text.lower()
    letters = "".join(unicodedata.normalize("NFKD", letter) for letter in text.casefold().translate(_STROKES))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@cache
def frequencies(language: str) -> dict[str, float]:
    import wordfreq

    bands = wordfreq.read_cBpack(wordfreq.available_languages("large")[language])
    table: dict[str, float] = {}
    for index, band in enumerate(bands[: int((9 - LISTED) * 100)]):
        zipf = 9 - index / 100
        for word in band:
            table.setdefault(fold(word), zipf)
    return table


def frequency(word: str) -> float:
    return max(frequencies("en").get(word, 0), frequencies("nl").get(word, 0))


def language_of(words: Iterable[str]) -> str:
    english, dutch = frequencies("en"), frequencies("nl")
    return "nl" if sum(dutch.get(word, 0) - english.get(word, 0) for word in words) > 0 else "en"


def _faker(provider: str) -> Any:
    return import_module(f"faker.providers.{provider}").Provider


def _words(entries: Iterable[Any]) -> Iterator[str]:
    texts = (entry if isinstance(entry, str) else " ".join(entry) for entry in entries)
    return (fold(word) for text in texts for word in text.replace("-", " ").split())


def _names_in(locale: str, markers: tuple[str, ...]) -> set[str]:
    lists = (
        entries
        for attribute, entries in vars(_faker(f"person.{locale}")).items()
        if any(marker in attribute for marker in markers) and isinstance(entries, tuple | list | dict)
    )
    return {word for entries in lists for word in _words(entries) if word.isascii()}


@cache
def _names(*markers: str) -> Counter[str]:
    """In how many countries' lists each name stands."""
    locales = pkgutil.iter_modules(import_module("faker.providers.person").__path__)
    return Counter(word for locale in locales for word in _names_in(locale.name, markers))


@cache
def _first_names(language: str) -> frozenset[str]:
    return frozenset().union(*(_names_in(locale, ("first_",)) for locale in _LOCALES[language]))


def _is_usual(word: str, language: str) -> bool:
    """Faker has few of the short forms that people go by. Kip is a name only in English."""
    if word in _first_names(language) or word in _word_list("called", language):
        return True
    foreign = language != "en" and frequencies(language).get(word, 0) < frequencies("en").get(word, 0)
    return foreign and _is_usual(word, "en")


@cache
def regions() -> frozenset[str]:
    english, dutch = _faker("address.en_US"), _faker("address.nl_NL")
    continents = ("Africa", "America", "Asia", "Europe", "Holland")
    return frozenset(map(fold, [*english.countries, *english.states, *dutch.countries, *continents]))


@cache
def places() -> frozenset[str]:
    zones = (zone for land in _faker("date_time").countries for zone in land.timezones)
    capitals = (zone.split("/")[-1].replace("_", " ") for zone in zones)
    towns = (town for _, _, town, *_ in _faker("geo").land_coords)
    return regions().union(map(fold, [*towns, *capitals, *_faker("address.nl_NL").provinces]))


@cache
def _word_list(name: str, language: str) -> frozenset[str]:
    return frozenset(Path(__file__).with_name(f"{name}.{language}.txt").read_text().split())


@cache
def _basic_english() -> frozenset[str]:
    lorem = _faker("lorem.en_US")
    return frozenset(lorem.word_list).union(*lorem.parts_of_speech.values())


def _inflects(word: str) -> bool:
    """Verbs have forms that names lack: billed and billing, but no johned. Timed is not from Tim."""
    english, stems = frequencies("en"), (word, word.removesuffix("e"), word + word[-1])
    zipf = english.get(word, 0)
    if zipf < max(3.3, english.get(word + "e", 0)):
        return False
    return all(any(english.get(stem + ending, 0) > zipf - 2 for stem in stems) for ending in ("ed", "ing"))


def _has_meaning(word: str, language: str) -> bool:
    if frequencies(language).get(word, 0) >= GRAMMAR:
        return True
    if word in _word_list("everyday", "en") or word in _word_list("everyday", language):
        return True
    at_home = frequencies("nl").get(word, 0) > frequencies("en").get(word, 0) - 0.5
    if language == "nl" and at_home and word in _names("first_"):
        return False  # Mark and Rob mean something only in English.
    return word in _basic_english() or _inflects(word)


def _stems(word: str) -> Iterator[str]:
    yield from (word.removesuffix(ending) for ending in ENDINGS if word.endswith(ending))
    yield from (word.removeprefix(start) for start in BEGINNINGS if word.startswith(start))


def _is_part(word: str, floor: float = FAMILIAR) -> bool:
    if frequency(word) < floor:
        return False
    named = word in _names("first_") or word in _names("last_", "middle_")
    return not named or _has_meaning(word, "nl") or _has_meaning(word, "en")


def _is_compound(word: str, parts: int = 3) -> bool:
    for cut in range(3, len(word) - 2):
        head, tail = word[:cut], word[cut:]
        opens = _is_part(head, {3: COMMON, 4: FAMILIAR}.get(cut, 3)) or (
            cut > 4 and _is_part(head.removesuffix("s"))
        )
        if opens and (
            _is_part(tail, 3 if len(tail) > 3 else COMMON) or (parts > 2 and _is_compound(tail, parts - 1))
        ):
            return True
    return False


@cache
def _frequent() -> frozenset[str]:
    return frozenset(
        word for language in ("en", "nl") for word, zipf in frequencies(language).items() if zipf >= 4
    )


def _slips(word: str) -> Iterator[str]:
    for cut in range(1, len(word)):
        yield word[:cut] + word[cut + 1 :]
        yield word[: cut - 1] + word[cut] + word[cut - 1] + word[cut + 1 :]
        yield from (word[:cut] + letter + word[cut:] for letter in ascii_lowercase)


def _is_derived(word: str) -> bool:
    if len(word) > 8 and word.endswith(ABSTRACT):
        return True
    if any(len(stem) > 3 and _is_part(stem, RARE) for stem in _stems(word)):
        return True
    slips = _frequent().intersection(_slips(word)) if 5 < len(word) < 14 else ()
    return any(map(_is_part, slips)) or _is_compound(word)


def _is_uninflected(word: str) -> bool:
    if len(word) > LONGEST_BARE or word.endswith(("s", "ed", "ing")):
        return False
    forms = [word + ending for ending in ("s", "en", "ed", "e")]
    forms += [word[:-1], word[:-1] + "en"] if len(word) > 4 and word[-1] in "td" else []
    return max(map(frequency, forms)) < max(frequency(word) - 0.5, LISTED)


@lru_cache(maxsize=20_000)
def look_up(word: str, language: str) -> Word:
    """`word` is folded, and at most `LONGEST_WORD` long."""
    given, family = word in _names("first_"), word in _names("last_", "middle_")
    zipf, place = frequency(word), word in places()
    unlisted = not (given or family)
    ordinary = _has_meaning(word, language) or (unlisted and zipf >= COMMON and not place)
    usual = _is_usual(word, language)
    derived = unlisted and not usual and zipf < COMMON and _is_derived(word)
    countries = _names("first_")[word] + _names("last_", "middle_")[word]
    popular = countries > 4 or any(word in _first_names(each) for each in _LOCALES)
    return Word(
        zipf,
        given or usual,
        family,
        ordinary,
        derived,
        place,
        popular,
        usual,
        _inflects(word),
        _is_uninflected(word),
    )


def entry(written: str, language: str = "en") -> Word:
    return look_up(fold(written[:LONGEST_WORD]) or "-", language)


def is_name(written: str) -> bool:
    word = entry(written)
    return word.listed and not word.ordinary


def is_label(parts: list[str]) -> bool:
    """Whether words such as those of `gift_card` name a thing. Those of `grace_young` do not."""
    words = [entry(part) for part in parts]
    named = any(len(part) > 2 and is_name(part) for part in parts)
    return not named and not all(word.listed for word in words)
