"""Naming a group of texts without a model, and knowing it again in the next analysis."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2s

from improvements.analyses.gate import Quote
from improvements.analyses.window import Window
from improvements.detectors.base import Finding
from improvements.grouping import FILLERS, stems
from runtime.agents.models import Agent

KEY_WORDS = 8
MAX_READ = 24  # Texts that are read to name a group, from all through it.
TELLING = 3  # How many times commoner a word must be in a group than outside it.
_VAGUE_WORDS = "actually also help not really sure yes eigenlijk echt helpen niet zeker"
_VAGUE = FILLERS.union(_VAGUE_WORDS.split())
_WORD = re.compile(r"[^\W\d_]{3,}")


def shared_words(
    window: Window, agent: Agent | None, quotes: Sequence[Quote], limit: int = 4, against: Sequence[str] = ()
) -> list[str]:
    """The words that most of the quotes use, without personal data. One stranger cannot put a word here.

    A word that is nearly as common in the texts of `against` tells nothing, and is left out.
    """
    read = quotes[:: math.ceil(len(quotes) / MAX_READ) or 1]
    masked = [re.sub(r"<\w+>", " ", quote.masked(window.pseudonymiser(agent))) for quote in read]
    counts, elsewhere = _spread(masked), _spread(against)
    common = (word for word, count in counts.most_common() if 2 * count >= len(masked))
    telling = (w for w in common if counts[w] * len(against) >= TELLING * elsewhere[w] * len(masked))
    return [word for word in telling if word not in _VAGUE][:limit]


def _spread(texts: Sequence[str]) -> Counter[str]:
    """In how many of the texts each word is."""
    return Counter(word for text in texts for word in dict.fromkeys(_WORD.findall(text.lower())))


def digest(text: str) -> str:
    return blake2s(text.encode(), digest_size=4).hexdigest()


class Keys:
    """Keys for findings that are only words. A group whose words drift a little keeps the key that it had.

    A key holds digests of the group's commonest words, so that it gives nothing away.
    """

    def __init__(self, window: Window, agent: Agent | None = None) -> None:
        self._free = set(window.earlier().filter(agent=agent).values_list("finding_key", flat=True))

    def take(self, kind: str, texts: Iterable[str]) -> str:
        counts = Counter(term for text in texts for term in stems(text))
        ranked = sorted(counts, key=lambda term: (-counts[term], term))[:KEY_WORDS]
        words = {digest(term) for term in ranked if 3 * counts[term] >= counts[ranked[0]]}
        earlier = [key for key in self._free if key.rpartition(":")[0] == kind]
        overlap, key = max(((_overlap(words, key), key) for key in earlier), default=(0, ""))
        if overlap < 0.5:
            key = f"{kind}:{' '.join(sorted(words))}"
        self._free.discard(key)
        return key


def _overlap(words: set[str], key: str) -> float:
    known = set(key.rpartition(":")[2].split())
    return len(words & known) / max(len(words), len(known), 1)


def largest(window: Window, findings: Iterable[Finding], limit: int) -> Iterator[Finding]:
    """A reviewer gets the few that matter most. The others wait their turn, and are not resolved."""
    for rank, finding in enumerate(sorted(findings, key=lambda each: (not each.fires, -each.impact))):
        if rank < limit or not finding.fires:
            yield finding
        else:
            window.unsure(finding.agent, finding.key)
