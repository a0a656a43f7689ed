"""A command's output, which holds text that users and models wrote."""

import sys
from pathlib import Path


def printable(text: str) -> str:
    """Without escape sequences, which a terminal or a CI log would obey."""
    return "".join(character if character.isprintable() or character == "\n" else " " for character in text)


def one_line(text: object, width: int = 300) -> str:
    line = " ".join(printable(str(text)[: width * 4]).split())
    return line if len(line) <= width else f"{line[: width - 1]}…"


def tell(text: str) -> None:
    """Progress and notices go to standard error, so that standard output holds only the result."""
    print(printable(text), file=sys.stderr, flush=True)


def show(text: str) -> None:
    encoding = sys.stdout.encoding
    print(printable(text).encode(encoding, "replace").decode(encoding))


def save(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
