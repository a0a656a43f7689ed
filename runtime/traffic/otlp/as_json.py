"""OTLP in JSON."""

import base64
import json
from collections.abc import Iterator
from typing import Any

from runtime.placeholders import as_text
from runtime.traffic.otlp.spans import MAX_VALUES, STATUS_ERROR, Span, double_read, resource_names
from tenants.errors import Malformed
from tenants.json_limits import need_few_values
from tenants.schemas import MAX_DEPTH, Json

MISSHAPEN = (ValueError, TypeError, AttributeError, OverflowError, RecursionError)


def entries(body: bytes) -> Iterator[tuple[Any, Json]]:
    need_few_values(body, MAX_VALUES)
    try:
        for group in json.loads(body or b"{}").get("resourceSpans") or ():
            resource = resource_names(_attributes((group.get("resource") or {}).get("attributes")))
            for scope in group.get("scopeSpans") or ():
                yield from ((span, resource) for span in scope.get("spans") or ())
    except MISSHAPEN:
        raise Malformed(
            "The body is not an OTLP trace export in JSON: an object with resourceSpans."
        ) from None


def span_read(raw: Json, resource: Json) -> Span:
    status = raw.get("status") or {}
    return Span(
        trace_id=_id(raw.get("traceId")),
        id=_id(raw.get("spanId")),
        parent_id=_id(raw.get("parentSpanId")),
        name=_text(raw.get("name")),
        start=int(raw.get("startTimeUnixNano") or 0),
        end=int(raw.get("endTimeUnixNano") or 0),
        attributes=_attributes(raw.get("attributes")),
        resource=resource,
        events={event.get("name"): _attributes(event.get("attributes")) for event in raw.get("events") or ()},
        error=_text(status.get("message")) if status.get("code") in STATUS_ERROR else None,
    )


def success_write(rejected: int, message: str) -> bytes:
    partial = {"rejectedSpans": str(rejected), "errorMessage": message}
    return json.dumps({"partialSuccess": partial} if message else {}).encode()


def status_write(message: str) -> bytes:
    return json.dumps({"message": message}).encode()


def _id(text: str | None) -> str:
    """OTLP asks for hex, but protobuf's own JSON printer writes base64, which at these sizes ends in `=`."""
    try:
        return (base64.b64decode(text) if text and text.endswith("=") else bytes.fromhex(text or "")).hex()
    except ValueError:
        raise ValueError("ids should be hexadecimal") from None


def _text(text: Any) -> str:
    """JavaScript exporters cut text off in the middle of a surrogate pair, which UTF-8 cannot hold."""
    return as_text(text).encode(errors="replace").decode()


def _attributes(pairs: Any, depth: int = 0) -> Json:
    return {_text(pair.get("key")): _value(pair.get("value") or {}, depth) for pair in pairs or ()}


def _value(value: Json, depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise ValueError(f"an attribute is nested more than {MAX_DEPTH} levels deep")
    if "stringValue" in value:
        return _text(value["stringValue"])
    if "intValue" in value:
        return int(value["intValue"])
    if "doubleValue" in value:
        return None if value["doubleValue"] is None else double_read(float(value["doubleValue"]))
    if "arrayValue" in value:
        return [_value(item, depth + 1) for item in value["arrayValue"].get("values") or ()]
    if "kvlistValue" in value:
        return _attributes(value["kvlistValue"].get("values"), depth + 1)
    return bool(value["boolValue"]) if "boolValue" in value else None
