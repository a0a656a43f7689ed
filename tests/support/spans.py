"""Builds OTLP exports for tests."""

import base64
import copy
import json
import time

from tests.support.recordings import DATA

START = time.time_ns() - 3600 * 10**9
SECOND = 10**9


def any_value(value):
    if isinstance(value, dict | list):
        value = json.dumps(value)
    kind = {str: "stringValue", bool: "boolValue", int: "intValue", float: "doubleValue"}[type(value)]
    return {kind: "NaN" if value != value else value}


def pairs(attributes):
    return [{"key": key, "value": any_value(value)} for key, value in attributes.items() if value is not None]


def span(number, attributes=(), *, trace=1, parent=None, name="work", at=0, lasts=1, error=None):
    return {
        "traceId": trace if isinstance(trace, str) else f"{trace:032x}",
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": name,
        "startTimeUnixNano": str(START + int(at * SECOND)),
        "endTimeUnixNano": str(START + int((at + lasts) * SECOND)),
        "attributes": pairs(dict(attributes)),
        "status": {} if error is None else {"code": 2, "message": error},
    }


def export(spans, service="shop"):
    resource = {"attributes": pairs({"service.name": service})}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": list(spans)}]}]}


def spans_of(request):
    return [s for group in request["resourceSpans"] for scope in group["scopeSpans"] for s in scope["spans"]]


def protobuf(request):
    from google.protobuf.json_format import ParseDict
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    request = copy.deepcopy(request)
    for item in spans_of(request):
        for key in ("traceId", "spanId", "parentSpanId"):
            if item.get(key) and not item[key].endswith("="):
                item[key] = base64.b64encode(bytes.fromhex(item[key])).decode()
    return ParseDict(request, ExportTraceServiceRequest()).SerializeToString()


def text(role, content):
    return {"role": role, "parts": [{"type": "text", "content": content}]}


def chat(given, reply, tokens=(None, None), model="gpt-x"):
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": model,
        "gen_ai.input.messages": given,
        "gen_ai.output.messages": [reply],
        "gen_ai.usage.input_tokens": tokens[0],
        "gen_ai.usage.output_tokens": tokens[1],
    }


def order_trace(trace=1, *, at=0, question="Where is order 7?", tool_error=None, **root):
    """An agent that looks an order up and answers: 300 input and 30 output tokens. The root comes last."""
    asked = [text("system", "You are the shop's assistant."), text("user", question)]
    lookup = {"type": "tool_call", "id": "c1", "name": "find_order", "arguments": {"number": "parcel-7"}}
    agent = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "support"}
    agent |= {"gen_ai.usage.input_tokens": 300, "gen_ai.usage.output_tokens": 30}
    tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "find_order"}
    tool |= {"gen_ai.tool.call.id": "c1", "gen_ai.tool.call.result": None if tool_error else "at the depot"}
    under = {"trace": trace, "parent": 9}
    return [
        span(
            1, chat(asked, {"role": "assistant", "parts": [lookup]}, (100, 10)), name="chat", at=at, **under
        ),
        span(2, tool, name="execute_tool find_order", at=at + 1, error=tool_error, **under),
        span(
            3, chat(asked, text("assistant", "It ships today."), (200, 20)), name="chat", at=at + 2, **under
        ),
        span(9, agent | root, trace=trace, name="invoke_agent support", at=at, lasts=3),
    ]


def recorded_exports(name):
    content = (DATA / "otel-traces" / name).read_text()
    documents = list(map(json.loads, content.splitlines())) if name.endswith("l") else json.loads(content)
    return [export(map(_unflattened, documents))] if name.startswith("flat") else documents


def _unflattened(flat):
    return {
        "traceId": flat["trace_id"],
        "spanId": flat["span_id"],
        "parentSpanId": flat["parent_span_id"],
        "name": flat["name"],
        "startTimeUnixNano": flat["start_time"],
        "endTimeUnixNano": flat["end_time"],
        "attributes": pairs(flat["attributes"]),
    }
