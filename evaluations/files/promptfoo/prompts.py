"""promptfoo's prompts, which become the user's messages."""

import re
from collections.abc import Iterator
from typing import Any

from evaluations.files.documents import tree_read
from evaluations.files.promptfoo.cases import entries
from evaluations.files.promptfoo.references import Unsupported, files, names_a_file, report
from evaluations.files.promptfoo.templates import Prompt, chat_prompt, prompt_parse
from evaluations.files.sources import Place, Reading, Source
from evaluations.files.trees import Mapping

_SEPARATOR = re.compile(r"^---[ \t]*$", re.MULTILINE)


def prompts_of(root: Mapping, reading: Reading) -> list[Prompt]:
    prompts: list[Prompt] = []
    for item, place in entries(root, "prompts"):
        try:
            for text in _texts(item):
                prompts += _loaded(text, place, reading)
        except Unsupported as reason:
            report(reading, place, "This prompt", reason)
    return prompts


def _texts(item: Any) -> list[str]:
    """A prompt is a text, `{raw}` or `{id}`, or a mapping from file names to labels."""
    texts = (
        ([item["raw"]] if "raw" in item else [item["id"]] if "id" in item else list(item))
        if isinstance(item, dict)
        else [item]
    )
    if not all(isinstance(text, str) for text in texts):
        raise Unsupported("it is not text")
    return texts


def _loaded(text: str, place: Place, reading: Reading) -> Iterator[Prompt]:
    if text.startswith("exec:"):
        raise Unsupported("a script writes it, and scripts are never run")
    if not names_a_file(text):
        yield prompt_parse(text, place, reading)
        return
    for source in files(text, reading):
        yield from _in_file(source, reading)


def _in_file(source: Source, reading: Reading) -> Iterator[Prompt]:
    if source.suffix in (".yaml", ".yml"):
        messages = tree_read(source, reading)
        yield chat_prompt(messages if isinstance(messages, list) else [None], Place(source.name, 1), reading)
        return
    if source.suffix not in (".txt", ".md", ".j2", ".json"):
        raise Unsupported(f"prompts are not read from {source.suffix} files")
    text, line = source.text().replace("\r\n", "\n"), 1
    for part in _SEPARATOR.split(text) if source.suffix == ".txt" else [text]:
        reading.spend(10, len(part))
        if part.strip():
            yield prompt_parse(part.strip(), Place(source.name, line + part.startswith("\n")), reading)
        line += part.count("\n")


def implied_prompt(tests: list[Mapping], place: Place, reading: Reading) -> list[Prompt]:
    """Tests without a config say nothing about the message, so one variable has to be it."""
    names = list(dict.fromkeys(name for test in tests for name in test["vars"] if name.isidentifier()))
    usual = ("input", "question", "prompt", "message", "query", "body", "text")
    if not (name := next((name for word in usual for name in names if name.lower() == word), None)):
        if len(names) != 1:
            reading.warn(place, "There is no prompt, and no variable named input. Import the config instead.")
            return []
        name = names[0]
    reading.inform(place, f"There is no prompt, so {name} is the message. Other variables go to the agent.")
    return [Prompt(place, [f"{{{{{name}}}}}"])]
