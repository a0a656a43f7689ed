"""OTLP over HTTP: request bodies into spans, and the replies that exporters expect."""

import base64
import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from runtime.traffic.messages import as_text
from tenants.errors import Malformed, TooLarge
from tenants.json_limits import need_few_values
from tenants.schemas import MAX_DEPTH, Json

PROTOBUF, JSON = "application/x-protobuf", "application/json"
MAX_BODY_BYTES = 64 * 2**20
MAX_SPANS, MAX_JSON_VALUES = 100_000, 5_000_000
MAX_NANOSECONDS = 2**63 - 1
STATUS_ERROR = (2, "STATUS_CODE_ERROR")


@dataclass(slots=True)
class Span:
    """Ids are lower-case hex and times are nanoseconds. `error` is None unless the span failed."""

    trace_id: str
    id: str
    parent_id: str
    name: str
    start: int
    end: int
    attributes: Json
    resource: Json = field(default_factory=dict)
    events: dict[str, Json] = field(default_factory=dict)
    error: str | None = None


@dataclass(slots=True)
class Export:
    """`rejected` has one reason for each span that could not be used. A warning loses nothing."""

    spans: list[Span] = field(default_factory=list)
    rejected: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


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
    export = Export()
    entries, read = (_proto_entries, _proto_span) if content_type == PROTOBUF else (_json_entries, _json_span)
    for index, (raw, resource) in enumerate(entries(body)):
        if index >= MAX_SPANS:
            raise TooLarge(f"An export may hold {MAX_SPANS:,} spans. Send smaller batches.")
        try:
            export.spans.append(_checked(read(raw, resource)))
        except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
            reason = error if isinstance(error, ValueError) else "it does not have the shape of an OTLP span"
            export.rejected.append(f"span {index + 1}: {reason}")
    return export


def success_write(export: Export, content_type: str) -> bytes:
    rejected = export.rejected
    message = "; ".join(list(dict.fromkeys(rejected + export.warnings))[:10])
    if content_type == JSON:
        partial = {"rejectedSpans": str(len(rejected)), "errorMessage": message}
        return json.dumps({"partialSuccess": partial} if message else {}).encode()
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

    reply = ExportTraceServiceResponse()
    if message:
        reply.partial_success.rejected_spans, reply.partial_success.error_message = len(rejected), message
    return reply.SerializeToString()


def status_write(message: str, content_type: str) -> bytes:
    """A `google.rpc.Status` that holds only its message, which is field 2 as in a span's own status."""
    if content_type == JSON:
        return json.dumps({"message": message}).encode()
    from opentelemetry.proto.trace.v1.trace_pb2 import Status

    return Status(message=message).SerializeToString()


def _checked(span: Span) -> Span:
    for name, value, size in (("trace id", span.trace_id, 16), ("span id", span.id, 8)):
        if len(value) != size * 2 or not value.strip("0"):
            raise ValueError(f"the {name} should be {size} bytes and not all zeros")
    if not (0 < span.start <= MAX_NANOSECONDS and 0 <= span.end <= MAX_NANOSECONDS):
        raise ValueError("its start or end time is missing or out of range")
    span.end = max(span.start, span.end)
    if len(span.parent_id) != 16 or not span.parent_id.strip("0"):
        span.parent_id = ""
    return span


def _double(number: float) -> float | str:
    return number if math.isfinite(number) else json.dumps(number)


def _proto_entries(body: bytes) -> Iterator[tuple[Any, Json]]:
    from google.protobuf.message import DecodeError  # type: ignore[import-untyped,unused-ignore]
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    try:
        request = ExportTraceServiceRequest.FromString(body)
    except DecodeError:
        raise Malformed(
            "The body is not an OTLP trace export in protobuf, or is nested too deeply."
        ) from None
    for group in request.resource_spans:
        resource = _proto_attributes(group.resource.attributes)
        yield from ((span, resource) for scope in group.scope_spans for span in scope.spans)


def _proto_span(raw: Any, resource: Json) -> Span:
    return Span(
        trace_id=raw.trace_id.hex(),
        id=raw.span_id.hex(),
        parent_id=raw.parent_span_id.hex(),
        name=raw.name,
        start=raw.start_time_unix_nano,
        end=raw.end_time_unix_nano,
        attributes=_proto_attributes(raw.attributes),
        resource=resource,
        events={event.name: _proto_attributes(event.attributes) for event in raw.events},
        error=raw.status.message if raw.status.code in STATUS_ERROR else None,
    )


def _proto_attributes(pairs: Iterable[Any]) -> Json:
    return {pair.key: _proto_value(pair.value) for pair in pairs}


def _proto_value(value: Any) -> Any:
    match kind := value.WhichOneof("value"):
        case "string_value" | "int_value" | "bool_value":
            return getattr(value, kind)
        case "double_value":
            return _double(value.double_value)
        case "array_value":
            return [_proto_value(item) for item in value.array_value.values]
        case "kvlist_value":
            return _proto_attributes(value.kvlist_value.values)
    return None


def _json_entries(body: bytes) -> list[tuple[Any, Json]]:
    need_few_values(body, MAX_JSON_VALUES)
    entries: list[tuple[Any, Json]] = []
    try:
        for group in json.loads(body or b"{}").get("resourceSpans") or ():
            resource = _json_attributes((group.get("resource") or {}).get("attributes"))
            for scope in group.get("scopeSpans") or ():
                entries += [(span, resource) for span in scope.get("spans") or ()]
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
        raise Malformed(
            "The body is not an OTLP trace export in JSON: an object with resourceSpans."
        ) from None
    return entries


def _json_span(raw: Json, resource: Json) -> Span:
    status = raw.get("status") or {}
    return Span(
        trace_id=_json_id(raw.get("traceId")),
        id=_json_id(raw.get("spanId")),
        parent_id=_json_id(raw.get("parentSpanId")),
        name=_json_text(raw.get("name")),
        start=int(raw.get("startTimeUnixNano") or 0),
        end=int(raw.get("endTimeUnixNano") or 0),
        attributes=_json_attributes(raw.get("attributes")),
        resource=resource,
        events={
            event.get("name"): _json_attributes(event.get("attributes")) for event in raw.get("events") or ()
        },
        error=_json_text(status.get("message")) if status.get("code") in STATUS_ERROR else None,
    )


def _json_id(text: str | None) -> str:
    """OTLP asks for hex, but protobuf's own JSON printer writes base64, which at these sizes ends in `=`."""
    try:
        return (base64.b64decode(text) if text and text.endswith("=") else bytes.fromhex(text or "")).hex()
    except ValueError:
        raise ValueError("ids should be hexadecimal") from None


def _json_text(text: Any) -> str:
    """JavaScript exporters cut text off in the middle of a surrogate pair, which UTF-8 cannot hold."""
    return as_text(text).encode(errors="replace").decode()


def _json_attributes(pairs: Any, depth: int = 0) -> Json:
    return {_json_text(pair.get("key")): _json_value(pair.get("value") or {}, depth) for pair in pairs or ()}


def _json_value(value: Json, depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise ValueError(f"an attribute is nested more than {MAX_DEPTH} levels deep")
    if "stringValue" in value:
        return _json_text(value["stringValue"])
    if "intValue" in value:
        return int(value["intValue"])
    if "doubleValue" in value:
        return None if value["doubleValue"] is None else _double(float(value["doubleValue"]))
    if "arrayValue" in value:
        return [_json_value(item, depth + 1) for item in value["arrayValue"].get("values") or ()]
    if "kvlistValue" in value:
        return _json_attributes(value["kvlistValue"].get("values"), depth + 1)
    return bool(value["boolValue"]) if "boolValue" in value else None
