"""The JSON and the Python literals in a text, so that their fields are read as fields."""

import ast
import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

LONGEST_LITERAL = 200_000  # Python's parser takes a hundred times the memory of its text.
MAX_MISREADS = 20  # Each costs a pass over the text.
_START = re.compile(r'\A\s*+(?=[{\[])|(?=(?:\[\s{0,40})?\{\s{0,40}")')
_KEY = re.compile(r'(\w+)"?\s*[:=]\s*$')
_DECODER = json.JSONDecoder(strict=False)


class Document(NamedTuple):
    """`key` is the word before it, which in JSON that was cut off is its field."""

    start: int
    end: int
    key: str
    value: Any
    write: Callable[[Any], str]


def documents_in(text: str) -> Iterator[Document]:
    if literal := _literal(text):
        yield literal
        return
    position = misreads = 0
    while misreads < MAX_MISREADS and (found := _START.search(text, position)):
        try:
            value, position = _DECODER.raw_decode(text, found.end())
        except (ValueError, RecursionError):
            position, misreads = found.end() + 1, misreads + 1
        else:
            key = _KEY.search(text, max(found.end() - 50, 0), found.end())
            yield Document(found.end(), position, key[1] if key else "", value, _as_json)


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _literal(text: str) -> Document | None:
    """What `str()` makes of a tool's result."""
    if len(text) > LONGEST_LITERAL or not text.startswith(("{'", "[{'")):
        return None
    try:
        value = json.loads(json.dumps(ast.literal_eval(text)))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    return Document(0, len(text), "", value, repr)
