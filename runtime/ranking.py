"""Lexical ranking (BM25), for tool search and memory recall."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")
_ACCENT = re.compile(r"[\u0300-\u036f]")
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ing|ies|ed|en|es|s|e|y)$")
_DOUBLED = re.compile(r"([a-z])\1$")
_FILLER = re.compile(
    "a|an|and|are|as|at|be|by|can|do|for|from|how|i|in|is|it|me|my|of|on|or|that|the|this|to|what|with|you"
    "|dat|de|die|een|en|het|hoe|ik|je|met|mijn|op|te|van|voor|wat"
)
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75


def rank(query: str, texts: Sequence[str], limit: int) -> list[int]:
    """The indexes of the texts that share a word with `query`, best first; ties keep their order."""
    wanted, documents = _terms(query).keys(), [_terms(text) for text in texts]
    shared = [sorted(wanted & document.keys()) for document in documents]
    spread = Counter(term for terms in shared for term in terms)
    rarity = {term: math.log(1 + (len(texts) - n + 0.5) / (n + 0.5)) for term, n in spread.items()}
    mean_length = sum(document.total() for document in documents) / max(len(texts), 1)
    scores = {
        index: sum(rarity[term] * _weight(documents[index], term, mean_length) for term in terms)
        for index, terms in enumerate(shared)
        if terms
    }
    return sorted(scores, key=lambda index: -scores[index])[:limit]


def _weight(document: Counter[str], term: str, mean_length: float) -> float:
    length = 1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * document.total() / mean_length
    return document[term] / (document[term] + _SATURATION * length)


def _terms(text: str) -> Counter[str]:
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", _CAMEL.sub(" ", text))).casefold()
    return Counter(filter(None, map(_stem, _WORD.findall(plain))))


@lru_cache(maxsize=10_000)
def _stem(word: str) -> str:
    return "" if _FILLER.fullmatch(word) else _DOUBLED.sub(r"\1", _ENDING.sub("", word))
