"""JSON Lines: from chunks to batches of lines, and from a line to its object."""

from collections.abc import Iterable, Iterator

from pydantic_core import from_json

from tenants.errors import Invalid
from tenants.json_limits import need_few_values, why_unreadable
from tenants.schemas import Json

MAX_LINE_BYTES = 16 * 2**20
BATCH_BYTES, BATCH_LINES = 2**20, 500

ONE_A_LINE = "Each line holds one whole conversation as an object (JSON Lines), with no list around them."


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
    first, batch, size = 1, [], 0
    for line in lines_read(chunks):
        batch.append(line)
        size += len(line)
        if size >= BATCH_BYTES or len(batch) >= BATCH_LINES:
            yield first, batch
            first, batch, size = first + len(batch), [], 0
    if batch:
        yield first, batch


def document_read(raw: bytes) -> Json:
    if len(raw) > MAX_LINE_BYTES:
        raise Invalid("", f"The line is longer than {MAX_LINE_BYTES // 2**20} MiB")
    need_few_values(raw)
    try:
        document = from_json(raw.decode("utf-8-sig"))
    except ValueError as error:
        raise Invalid("", _why_not_json(raw, error)) from None
    if not isinstance(document, dict):
        raise Invalid("", ONE_A_LINE)
    return document


def _why_not_json(raw: bytes, error: ValueError) -> str:
    if raw.startswith(b"\x1f\x8b"):
        return "This is compressed. Send it with Content-Encoding: gzip, or upload it as a .gz."
    if isinstance(error, UnicodeDecodeError) or b"\0" in raw[:2]:  # ASCII in UTF-16 is valid UTF-8 too.
        return "The line is not UTF-8 text. Save the file as UTF-8."
    if "trailing characters" in str(error) and raw.rstrip().endswith(b"}"):
        return "More follows the conversation. End each with only a line feed (with curl: --data-binary)."
    return f"Not JSON ({why_unreadable(error).replace('line 1 column', 'column')}). {ONE_A_LINE}"
