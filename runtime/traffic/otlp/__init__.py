"""OTLP over HTTP: request bodies into spans, and the replies that exporters expect."""

from collections.abc import Iterable

from runtime.traffic.otlp import as_json, as_protobuf
from runtime.traffic.otlp.spans import Export, need_few_spans, span_checked
from tenants.errors import TooLarge

PROTOBUF, JSON = "application/x-protobuf", "application/json"
ENCODINGS = {PROTOBUF: as_protobuf, JSON: as_json}
MAX_BODY_BYTES = 64 * 2**20


def body_join(chunks: Iterable[bytes]) -> bytes:
    body = bytearray()
    for chunk in chunks:
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise TooLarge(
                f"An export may hold {MAX_BODY_BYTES // 2**20} MiB, uncompressed. Send smaller batches."
            )
    return bytes(body)


def export_read(body: bytes, content_type: str) -> Export:
    export, encoding = Export(), ENCODINGS[content_type]
    for number, (raw, resource) in enumerate(encoding.entries(body), 1):
        need_few_spans(number)
        try:
            export.spans.append(span_checked(encoding.span_read(raw, resource)))
        except as_json.MISSHAPEN as error:
            reason = error if isinstance(error, ValueError) else "it does not have the shape of an OTLP span"
            export.rejected.append(f"span {number}: {reason}")
    return export


def success_write(export: Export, content_type: str) -> bytes:
    message = "; ".join(list(dict.fromkeys(export.rejected + export.warnings))[:10])
    return ENCODINGS[content_type].success_write(len(export.rejected), message)


def status_write(message: str, content_type: str) -> bytes:
    """A `google.rpc.Status` that holds only its message."""
    return ENCODINGS[content_type].status_write(message)
