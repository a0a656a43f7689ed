"""Valid input, damaged in a few places."""

import copy
import json
import os
import random
import time
import traceback

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

SECONDS = float(os.environ.get("FUZZ_SECONDS", "10"))
ODD_TEXTS = [
    *("", " ", "\0", "\ud83d", "\r\n", "\u2028", "İ", "ß", "e\u0301", "²", "٣", "😀", "\ufeff", "\u200b"),
    *("{", "[", "{}", "[]", "[{}]", '{"a": NaN}', '["\\ud800"]', "[" * 300, "[" * 150 + "]" * 150, "{{x}}"),
    *("-1", "NaN", "1e999", "9" * 30, "9" * 5000, "0000-00-00", "9999-12-31T23:59:59-23:59"),
    "".join(map(chr, range(0x4E00, 0x5E00))),  # Too long for an index, and it does not compress.
]
ODD_VALUES = [
    *(None, True, False, 0, -1, 0.5, 2**31, 2**63 - 1, 2**64, 10**400, 1e308, float("nan"), float("inf")),
    *([], {}, [None], [[]], [{}], ["a"], {"a": None}, {"\0": "\0"}, {"\ud83d": 1}),
    json.loads("[" * 190 + "]" * 190),
    *ODD_TEXTS,
]
MARKS = [*"\"'\\\n\t ,;:-|>#&*!?%@`<=[]{}()", "&a ", "*a", "<<: ", "!!binary ", "!!set ", "---\n", "\\ud800"]
ODD_BYTES = [b"\xff", b"\x80", *(text.encode(errors="surrogatepass") for text in (*MARKS, *ODD_TEXTS))]


def _places(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])


def _pick(chance, items):
    return copy.deepcopy(chance.choice(items))


def _change(chance, holder):
    places = list(_places(holder))
    (parent, key), (other, other_key) = chance.choice(places), chance.choice(places)
    held, how = parent[key], chance.randrange(8)
    if how == 0 and parent is not holder:
        del parent[key]
    elif how == 1:
        parent[key] = copy.deepcopy(other[other_key])
    elif how == 2 and isinstance(parent, dict):
        parent[str(other_key)] = _pick(chance, [other[other_key], chance.choice(ODD_VALUES)])
    elif how < 6 and isinstance(held, str):
        parent[key] = _changed_text(chance, held)
    else:
        parent[key] = _pick(chance, ODD_VALUES)


def _changed_text(chance, text):
    """Tracing attributes and tool arguments hold JSON as text."""
    try:
        holder = [json.loads(text)]
    except ValueError:
        return _spliced(chance, text, [*MARKS, *ODD_TEXTS])
    _change(chance, holder)
    return json.dumps(holder[0])


def _spliced(chance, data, odd):
    at, other = chance.randint(0, len(data)), chance.randint(0, len(data))
    put = chance.choice([data[:0], data[other : other + chance.randint(1, 40)], *chance.sample(odd, 3)])
    return data[:at] + put + data[at + chance.choice([0, 0, 1, 1, 8]) :]


@st.composite
def documents(draw, seeds):
    chance, holder = draw(st.randoms(use_true_random=True)), [copy.deepcopy(draw(st.sampled_from(seeds)))]
    for _ in range(chance.randint(1, 3)):
        _change(chance, holder)
    return holder[0]


@st.composite
def spliced(draw, seeds):
    """Of text or of bytes, as the seeds are."""
    chance, data = draw(st.randoms(use_true_random=True)), draw(st.sampled_from(seeds))
    for _ in range(chance.randint(1, 3)):
        data = _spliced(chance, data, ODD_BYTES if isinstance(data, bytes) else [*MARKS, *ODD_TEXTS])
    return data


def json_bytes(seeds):
    """Mostly JSON of another shape, and sometimes no JSON."""
    shaped = documents(seeds).map(lambda value: json.dumps(value).encode())
    broken = spliced([json.dumps(seed).encode() for seed in seeds])
    return st.integers(0, 4).flatmap(lambda n: shaped if n else broken)


def fuzz(inputs, target):
    """`target` says whether it accepted the input. Fails with an input for each place that raised."""
    faults, accepted, deadline = {}, [], time.monotonic() + SECONDS

    @settings(derandomize=False, max_examples=30, phases=[Phase.generate])
    @given(inputs)
    def some(value):
        random.seed()  # Hypothesis gives every example the same seed, and with it the same ids.
        try:
            accepted.append(bool(target(value)))
        except Exception as error:
            frames = traceback.format_tb(error.__traceback__)
            ours = [frame for frame in frames if "site-packages" not in frame][-3:]
            report = f"{''.join(ours)}{ascii(error)[:400]}\nInput: {ascii(value)[:4000]}"
            place = type(error), ours[-1]
            faults[place] = min(faults.get(place, report), report, key=len)

    while time.monotonic() < deadline:
        some()
    print(f"{len(accepted)} inputs, {sum(accepted)} accepted")
    assert not faults, "\n\n".join(faults.values())
    assert any(accepted), "No input got past the parser's first checks"
