import json
import logging

import pytest

from config import broker, logs

RUN = "evr_01MBBSC0NDYQPW0HQ2WWE36GAQ"


@pytest.fixture
def lines(caplog):
    caplog.handler.setFormatter(logs.Formatter())
    return lambda: [json.loads(line) for line in caplog.text.splitlines()]


def test_only_numbers_and_ids_are_filled_in(lines):
    logging.getLogger("evaluations.runs").warning("Run %s step %d: %s, %r", RUN, 3, "canary", {"a": "canary"})
    assert lines()[0]["message"] == f"Run {RUN} step 3: <str>, '<dict>'"


def test_of_a_library_only_the_place_is_logged(lines):
    logging.getLogger("asyncio").error("Task failed: ValueError('canary')")
    assert lines()[0]["message"].startswith("test_logs.test_of_a_library")


def fail(text):
    try:
        raise KeyError(text)
    except KeyError as error:
        raise ExceptionGroup(text, [ValueError(text)]) from error


def test_a_failed_task_logs_types_and_frames_but_no_text(lines, caplog):
    broker.perform({"func": fail, "args": ["canary"], "kwargs": {}})
    exceptions = lines()[0]["exceptions"]
    assert [entry["type"] for entry in exceptions] == ["ExceptionGroup", "ValueError", "KeyError"]
    assert ".fail:" in exceptions[0]["frames"][-1]
    assert "canary" not in caplog.text


def test_text_can_be_asked_for(lines, monkeypatch):
    monkeypatch.setenv("CORE_LOG_TEXT", "1")
    broker.perform({"func": fail, "args": ["canary"], "kwargs": {}})
    assert lines()[0]["exceptions"][1]["text"] == "canary"
