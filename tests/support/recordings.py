"""Public data that lies beside the checkout. Tests that need it are skipped where it is absent."""

import json
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"
DATA = SHARED / "data"

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="The public data is not in ../shared/data")


def airline_conversations(count):
    """The first recording of so many different tasks, as lists of answered turns, each a list of messages."""
    by_task = {}
    for line in (DATA / "tau-bench/tau-airline.jsonl").read_text().splitlines():
        conversation = json.loads(line)
        by_task.setdefault(conversation["task_id"], conversation["messages"])
    return [_answered_turns(messages) for messages in list(by_task.values())[:count]]


def _answered_turns(messages):
    turns = []
    for message in messages:
        if message["role"] == "user":
            turns.append([])
        turns[-1].append(message)
    return [turn for turn in turns if turn[-1]["role"] == "assistant"]
