"""JSON Lines: from chunks to batches of lines, and from a line to its object."""

import codecs
import re
from collections.abc import Iterable, Iterator

from django.utils.translation import gettext as _
from pydantic_core import from_json

from tenants.errors import Invalid, Malformed
from tenants.json_limits import need_few_values, why_unreadable
from tenants.schemas import Json

MAX_LINE_BYTES = 16 * 2**20
BATCH_BYTES, BATCH_LINES = 2**20, 500

ONE_A_LINE = "Each line holds one whole conversation as an object (JSON Lines), with no list around them."
# Half of a surrogate pair, which JavaScript writes when it cuts a text in the middle of an emoji.
_HALF_A_CHARACTER = re.compile(
    r"\\u[dD](?:[89abAB]\w\w(?!\\u[dD][c-fC-F])|(?<!\\u[dD][89abAB]\w\w\\u[dD])[c-fC-F]\w\w)"
)


def lines_read(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Every line, without its end. Of one that is too long, only enough is held to tell that it is."""
    held = bytearray()
    for chunk in chunks:
        *ended, rest = chunk.split(b"\n")
        for part in ended:
            yield (bytes(held) + part)[: MAX_LINE_BYTES + 1]
            held.clear()
        if len(held) <= MAX_LINE_BYTES:
            held += rest
    if held:
        yield bytes(held[: MAX_LINE_BYTES + 1])


def batches_read(chunks: Iterable[bytes]) -> Iterator[tuple[int, list[bytes]]]:
    """Lines in groups that are stored together, each with the number of its first line."""
    first, batch, size, empty = 1, [], 0, True
    for line in lines_read(chunks):
        empty = empty and is_blank(line)
        batch.append(line)
        size += len(line)
        if size >= BATCH_BYTES or len(batch) >= BATCH_LINES:
            yield first, batch
            first, batch, size = first + len(batch), [], 0
    if empty:
        raise Malformed(_("This holds no conversation: it is empty, or has only blank lines."))
    if batch:
        yield first, batch


def is_blank(line: bytes) -> bool:
    return not line.removeprefix(codecs.BOM_UTF8).strip()


def document_read(raw: bytes) -> Json:
    if len(raw) > MAX_LINE_BYTES:
        raise Invalid("", f"The line is longer than {MAX_LINE_BYTES // 2**20} MiB")
    need_few_values(raw)
    try:
        document = from_json(_HALF_A_CHARACTER.sub(_replacement, raw.decode("utf-8-sig")))
    except ValueError as error:
        raise Invalid("", _why_not_json(raw, error)) from None
    if not isinstance(document, dict):
        raise Invalid("", ONE_A_LINE)
    return document


def _replacement(half: re.Match[str]) -> str:
    """After an odd number of backslashes it is no escape, but text that spells one."""
    start = half.start()
    while start and half.string[start - 1] == "\\":
        start -= 1
    return half[0] if (half.start() - start) % 2 else "\ufffd"


def _why_not_json(raw: bytes, error: ValueError) -> str:
    if raw.startswith(b"\x1f\x8b"):
        return "This is compressed. Send it with Content-Encoding: gzip, or upload it as a .gz."
    if isinstance(error, UnicodeDecodeError) or b"\0" in raw[:2]:  # ASCII in UTF-16 is valid UTF-8 too.
        return "The line is not UTF-8 text. Save the file as UTF-8."
    if "trailing characters" in str(error) and raw.rstrip().endswith(b"}"):
        return "More follows the conversation. End each with only a line feed (with curl: --data-binary)."
    return f"Not JSON ({why_unreadable(error).replace('line 1 column', 'column')}). {ONE_A_LINE}"
