"""Groups short texts by the words that they share, and tool errors by their cause."""

import math
import re
import unicodedata
from collections import Counter, defaultdict, deque
from collections.abc import Container, Iterable, Sequence

Vector = dict[str, float]

THRESHOLD = 0.35
LONGEST_TEXT = 1000
# A text is compared with a bounded number of groups, found by its most telling words. That keeps time linear.
TELLING_WORDS, GROUPS_PER_WORD, CANDIDATES, CENTRE_WORDS = 6, 24, 8, 24
_FILLERS = """
    a about am an and any are as at be been but by can could d did do does for from had has have hello hey
    hi i if in is it its just know let like ll m me my need of on or our please re s should so some t tell
    than thank thanks that the their them then there these they this to up us ve want was we were will with
    would you your
    aan al als alstublieft ben bij dan dank dat de deze die dit een en er even graag haar hallo heb hebben
    heeft het hij hoi ik je jullie kan kun kunnen kunt maar met mij mijn naar nog om ons ook op te u uit uw
    van voor wel wij wil willen wordt ze zij zijn zou
"""
FILLERS = frozenset(_FILLERS.split())
_WORD = re.compile(r"<[A-Z_]+_\d+>|([^\W_]+)")
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ing(?:en|s)?|ies|ed|en|es|e|(?<!s)s|y)$")
_VALUE = re.compile(
    r"""(?<!\w)\w*<[A-Z_]+_\d+>|(?<!\w)(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|`[^`\n]{0,200}`
      |“[^”\n]{0,200}”|‘[^’\n]{0,200}’)
      |\b[a-z]{2,10}://\S+|(?<![\w@.:/+-])[$€£#]?(?=[\w@.:/+-]*?[\d@])[\w@.:/+-]*\w""",
    re.X,
)
_MONTH = (
    r"(?:jan|feb|ma[ary]|mrt|apr|mei|ju[nl]|aug|sep|o[ck]t|nov|dec)"
    r"(?:uar[iy]|ch|rt|il|[eiy]|ust(?:us)?|t?ember|ober)?"
)
_BLANKS = re.compile(rf"(?:\b{_MONTH} )?…(?:(?:[, ]{{1,2}}|, and | {_MONTH} )…)*(?: {_MONTH}\b)?")
_STATUS = re.compile(r"(?i)\b(http|answered|status(?: code)?|error code|error(?=:? [45])):? ([1-5]\d\d)\b")
_BRACES = re.compile(r"[{}]")
_CODE = re.compile(r"\b((?i:id|code|reservation|booking|order):? )[A-Z]{5,}\b")
# In an error that is JSON or a Python dict, these quotes hold the cause and not a value.
_WORDING = re.compile(
    r"""^"(.*)"$|["'](?:error(?:_description)?|(?:error_?)?[mM]essage|msg|detail|reason|title|code|type)"""
    r"""["']: ?"""
    r"""(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)')"""
    r"""|(?<=\[)["'](\w+ [^"'\n ]+ [^"'\n]{1,200})["']"""  # A sentence in a list of complaints.
    r"""|["'](\w{1,40})["']:"""
)


def _stem(word: str) -> str:
    """Crude on purpose: it need only agree with itself, in English and in Dutch."""
    return re.sub(r"(.)\1", r"\1", _ENDING.sub("", word))[:7]


def stems(text: str) -> tuple[str, ...]:
    bare = unicodedata.normalize("NFKD", text[:LONGEST_TEXT])
    words = [word.lower() for word in _WORD.findall(re.sub("[\u0300-\u036f]", "", bare)) if word]
    telling = [_stem(word) for word in words if word not in FILLERS and word.isalpha()]
    return tuple(sorted(set(telling or words)))


def _unit(weights: Iterable[tuple[str, float]]) -> Vector:
    """Heaviest first."""
    ranked = sorted(weights, key=lambda pair: (-pair[1], pair[0]))
    length = math.hypot(*(weight for _, weight in ranked))
    return {term: weight / length for term, weight in ranked}


def _similarity(vector: Vector, centre: Vector) -> float:
    return sum(weight * centre[term] for term, weight in vector.items() if term in centre)


def _centre(vectors: Iterable[Vector]) -> Vector:
    total: defaultdict[str, float] = defaultdict(float)
    for vector in vectors:
        for term, weight in vector.items():
            total[term] += weight
    return _unit(sorted(total.items(), key=lambda pair: -pair[1])[:CENTRE_WORDS])


class _Centres:
    def __init__(self) -> None:
        self.vectors: list[Vector] = []
        self._by_term: defaultdict[str, deque[int]] = defaultdict(lambda: deque(maxlen=GROUPS_PER_WORD))

    def add(self, vector: Vector) -> int:
        for term in list(vector)[:TELLING_WORDS]:
            self._by_term[term].append(len(self.vectors))
        self.vectors.append(vector)
        return len(self.vectors) - 1

    def nearest(self, vector: Vector, threshold: float) -> int | None:
        rough: defaultdict[int, float] = defaultdict(float)
        for term in list(vector)[: 2 * TELLING_WORDS]:
            for index in self._by_term.get(term, ()):
                rough[index] += vector[term] * self.vectors[index][term]
        likely = sorted(rough, key=rough.__getitem__, reverse=True)[:CANDIDATES]
        score, index = max(
            ((_similarity(vector, self.vectors[index]), index) for index in likely), default=(-1, 0)
        )
        return index if score >= threshold - 1e-9 else None


def _assign(vectors: list[Vector], seeds: Iterable[Vector], threshold: float) -> list[list[int]]:
    """Each vector joins the nearest centre or founds a group."""
    centres, members = _Centres(), defaultdict(list)
    for seed in seeds:
        centres.add(seed)
    for index, vector in enumerate(vectors):
        nearest = centres.nearest(vector, threshold)
        members[centres.add(vector) if nearest is None else nearest].append(index)
    return list(members.values())


def _refine(vectors: list[Vector], groups: list[list[int]], threshold: float) -> list[list[int]]:
    """Merges groups that are alike, then lets every text choose again."""
    groups = sorted((members for members in groups if len(members) > 1), key=len, reverse=True)
    centres = [_centre(vectors[index] for index in members) for members in groups]
    merged = _assign(centres, (), threshold)
    seeds = [_centre(vectors[index] for one in alike for index in groups[one]) for alike in merged]
    return _assign(vectors, reversed(seeds), threshold)


def _vectors(documents: list[tuple[str, ...]]) -> list[Vector]:
    counts = Counter(term for terms in documents for term in terms)
    # Smoothed, or in a handful of texts about one thing the shared words would count for nothing.
    weights = {term: math.log(1 + (len(documents) + 100) / (count + 10)) for term, count in counts.items()}
    return [_unit((term, weights[term]) for term in terms) for terms in documents]


def group(
    texts: Sequence[str], threshold: float = THRESHOLD, ignoring: Container[str] = ()
) -> list[list[int]]:
    """Every index once: the largest group first, and in each the most typical text first.

    `threshold` is the cosine similarity, from 0 to 1, that a text needs with the centre of its group. The
    default finds topics; 0.7 finds one statement in slightly different words. The stems in `ignoring`
    count only in a text that has no others.
    """
    copies: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
    for index, text in enumerate(texts):
        its = stems(text)
        copies[tuple(stem for stem in its if stem not in ignoring) or its].append(index)
    documents = sorted(copies, key=lambda terms: (-len(copies[terms]), len(terms), terms))
    vectors, indices = _vectors(documents), [copies[terms] for terms in documents]
    groups = _assign(vectors, (), threshold)
    for _ in range(2):
        groups = _refine(vectors, groups, threshold)
    ranked = (
        _typical_first([(vectors[one], index) for one in members for index in indices[one]])
        for members in groups
    )
    return sorted(ranked, key=lambda members: (-len(members), min(members)))


def _typical_first(members: list[tuple[Vector, int]]) -> list[int]:
    centre = _centre(vector for vector, _ in members)
    return [
        index
        for _, index in sorted((-round(_similarity(vector, centre), 9), index) for vector, index in members)
    ]


def cause(error: str) -> str:
    """The error in lower case with `…` for each value. An HTTP status is a cause, so it stays."""
    text = _WORDING.sub(lambda match: f" {match[match.lastindex or 0]} ", error[:LONGEST_TEXT].strip())
    text = " ".join(text.replace('\\"', '"').split())
    parts = _STATUS.split(_CODE.sub(r"\1…", text))
    blanked = (part if index % 3 else _VALUE.sub("…", part) for index, part in enumerate(parts))
    words = _BRACES.sub(" ", " ".join(blanked)).lower().split()
    return _BLANKS.sub("…", re.sub(r" (?=[,:] )", "", " ".join(words))).rstrip(".")
