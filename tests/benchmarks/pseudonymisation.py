"""Pseudonymisation and grouping on public data and on made-up messages."""

import json
import random
import re
import resource
import time
from collections import Counter
from difflib import SequenceMatcher

from improvements.grouping import group
from improvements.pseudonymisation import Pseudonymiser
from improvements.pseudonymisation.spans import PLACEHOLDER
from tests.support.labelled import labelled
from tests.support.recordings import DATA

AGENTS = ("tau-bench/tau-airline", "tau2-bench/tau2-airline", "tau2-bench/tau2-telecom")
KINDS = {
    **dict.fromkeys(("PERSON", "first_name", "family_name"), "names"),
    **dict.fromkeys(("EMAIL_ADDRESS", "PHONE_NUMBER", "CREDIT_CARD", "IBAN_CODE"), "contact"),
    **dict.fromkeys(("email_address", "phone_number"), "contact"),
}
WORD = re.compile(r"[^\W_]+")


def rows(name):
    return [json.loads(line) for line in (DATA / name).read_text().splitlines()]


def surviving(text, masked):
    """The words of `text` that are still in `masked`."""
    words = list(WORD.finditer(text))
    left = WORD.findall(PLACEHOLDER.sub(" ", masked))
    blocks = SequenceMatcher(None, [word[0] for word in words], left, autojunk=False).get_matching_blocks()
    return [word for start, _, size in blocks for word in words[start : start + size]]


def outside(words, spans):
    return [
        word
        for word in words
        if not any(span["start"] < word.end() and word.start() < span["end"] for span in spans)
    ]


def shares(texts):
    """Per kind, the share of values of which no word is left; and the share of other words that is masked."""
    masked, total, pseudonymiser = Counter(), Counter(), Pseudonymiser()
    for row in texts:
        left = surviving(row["text"], pseudonymiser.text(row["text"]))
        for span in row["spans"]:
            kind = KINDS.get(span["label"], span["label"].lower())
            total[kind] += 1
            masked[kind] += outside(left, [span]) == left
        others = len(outside(WORD.finditer(row["text"]), row["spans"]))
        total["unlabelled"] += others
        masked["unlabelled"] += others - len(outside(left, row["spans"]))
    return {kind: (masked[kind] / count, count) for kind, count in total.items()}


def vocabulary(agent):
    return [(DATA / f"{agent}.{part}").read_text() for part in ("system.txt", "tools.json")]


def leaks(messages, masked):
    """What is left in `masked` of the customers' names, e-mail addresses and ids."""
    source = json.dumps(messages).replace('\\"', '"')
    values = re.findall(r'"(?:first_name|last_name|full_name|email|user_id|customer_id)": ?"([^"]+)"', source)
    ids = re.findall(r"\b(?!(?:gift|credit)_card)([a-z]+)_([a-z]+)_\d{4}\b", source)
    words = {word.lower() for value in values for word in value.split()}.union(*ids)
    calls = [call["function"]["arguments"] for message in masked for call in message.get("tool_calls") or ()]
    left = PLACEHOLDER.sub(
        " ", "\n".join([*calls, *(message.get("content") or "" for message in masked)])
    ).lower()
    return {word for word in words if re.search(rf"(?<![a-z]){re.escape(word)}(?![a-z])", left)}


def grouping_quality(utterances):
    """Per text, the share of its group with its intent, and the share of its intent in its group."""
    sizes, precision, recall = Counter(row["intent"] for row in utterances), 0, 0
    for members in group([row["text"] for row in utterances]):
        for intent, count in Counter(utterances[index]["intent"] for index in members).items():
            precision += count * count / len(members)
            recall += count * count / sizes[intent]
    return precision / len(utterances), recall / len(utterances)


def measure():
    chats = [f"{half}.{language}" for half in ("held-out", "tuning") for language in ("en", "nl")]
    figures = {name: described(labelled(name)) for name in chats}
    figures["support"] = described(labelled("support", "personal"))
    if not DATA.is_dir():
        return figures | {"skipped": "the rest needs ../shared/data"}
    english = rows("pii-presidio-en/texts.jsonl")
    for parity, title in enumerate(("English, even templates", "English, odd templates")):
        figures[title] = described([row for row in english if row["template_id"] % 2 == parity])
    figures["Dutch"] = described(rows("pii-filter-nl/texts.jsonl"))
    figures |= {agent: recorded(agent) for agent in AGENTS}
    figures["peak memory"] = f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB"
    return figures | grouping()


def described(texts):
    return "; ".join(
        f"{kind} {share:.1%} of {count}" for kind, (share, count) in sorted(shares(texts).items())
    )


def recorded(agent):
    pseudonymiser, started = Pseudonymiser(vocabulary=vocabulary(agent)), time.process_time()
    pairs = [(row["messages"], pseudonymiser.conversation(row["messages"])) for row in rows(f"{agent}.jsonl")]
    seconds = time.process_time() - started
    return f"{len(pairs)} conversations in {seconds:.1f} s, {sum(bool(leaks(*pair)) for pair in pairs)} leak"


def grouping():
    utterances, seeded = rows("clinc150/utterances.jsonl"), random.Random(1)
    tested = [row for row in utterances if row["split"] == "test" and row["domain"] != "oos"]
    figures = {"grouping": "precision {:.2f}, recall {:.2f}".format(*grouping_quality(tested))}
    texts = [row["text"] for row in utterances]
    for size in (12_500, 50_000):
        pairs, started = [" ".join(seeded.sample(texts, 2)) for _ in range(size)], time.process_time()
        figures[f"{size} texts"] = f"{len(group(pairs))} groups in {time.process_time() - started:.1f} s"
    return figures
