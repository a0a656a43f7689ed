"""A body or a file, read a chunk at a time."""

import gzip
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tenants.errors import Malformed, TooLarge

CHUNK_BYTES = 2**18
# Conversations shrink some ten times. Up to `FREE_BYTES`, any ratio does no harm.
MAX_EXPANSION, FREE_BYTES = 200, 64 * 2**20

Read = Callable[[int], bytes]


def chunks_read(read: Read, *, zipped: bool) -> Iterator[bytes]:
    return _unzipped(_Counting(read)) if zipped else iter(lambda: read(CHUNK_BYTES), b"")


@dataclass
class _Counting:
    source: Read
    size: int = 0

    def read(self, size: int) -> bytes:
        self.size += len(data := self.source(size))
        return data


def _unzipped(source: _Counting) -> Iterator[bytes]:
    stream, size = gzip.GzipFile(fileobj=source, mode="rb"), 0  # type: ignore[call-overload]
    try:
        while chunk := stream.read(CHUNK_BYTES):
            size += len(chunk)
            if size > max(FREE_BYTES, MAX_EXPANSION * source.size):
                raise TooLarge(f"The gzip expands more than {MAX_EXPANSION} times. Send it uncompressed.")
            yield chunk
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise Malformed(f"This is not whole, valid gzip: {error}.") from None
