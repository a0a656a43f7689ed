"""OTLP in protobuf. The library is imported late, since only a process that is sent traces needs it."""

from collections.abc import Iterable, Iterator
from typing import Any

from runtime.traffic.otlp.counting import need_few_fields
from runtime.traffic.otlp.spans import STATUS_ERROR, Span, double_read, resource_names
from tenants.errors import Malformed
from tenants.schemas import Json


def entries(body: bytes) -> Iterator[tuple[Any, Json]]:
    from google.protobuf.message import DecodeError  # type: ignore[import-untyped,unused-ignore]
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    try:
        need_few_fields(body, ExportTraceServiceRequest.DESCRIPTOR)
        request = ExportTraceServiceRequest.FromString(body)
    except (DecodeError, LookupError, RecursionError):
        raise Malformed(
            "The body is not an OTLP trace export in protobuf, or is nested too deeply."
        ) from None
    for group in request.resource_spans:
        if group.scope_spans:
            resource = resource_names(_attributes(group.resource.attributes))
            yield from ((span, resource) for scope in group.scope_spans for span in scope.spans)


def span_read(raw: Any, resource: Json) -> Span:
    return Span(
        trace_id=raw.trace_id.hex(),
        id=raw.span_id.hex(),
        parent_id=raw.parent_span_id.hex(),
        name=raw.name,
        start=raw.start_time_unix_nano,
        end=raw.end_time_unix_nano,
        attributes=_attributes(raw.attributes),
        resource=resource,
        events={event.name: _attributes(event.attributes) for event in raw.events},
        error=raw.status.message if raw.status.code in STATUS_ERROR else None,
    )


def success_write(rejected: int, message: str) -> bytes:
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

    reply = ExportTraceServiceResponse()
    if message:
        reply.partial_success.rejected_spans, reply.partial_success.error_message = rejected, message
    return reply.SerializeToString()


def status_write(message: str) -> bytes:
    """The message is field 2, as it is in a span's own status."""
    from opentelemetry.proto.trace.v1.trace_pb2 import Status

    return Status(message=message).SerializeToString()


def _attributes(pairs: Iterable[Any]) -> Json:
    return {pair.key: _value(pair.value) for pair in pairs}


def _value(value: Any) -> Any:
    match kind := value.WhichOneof("value"):
        case "string_value" | "int_value" | "bool_value":
            return getattr(value, kind)
        case "double_value":
            return double_read(value.double_value)
        case "array_value":
            return [_value(item) for item in value.array_value.values]
        case "kvlist_value":
            return _attributes(value.kvlist_value.values)
    return None
