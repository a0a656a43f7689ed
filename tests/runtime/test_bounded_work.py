"""Work that users' input sets going stays in proportion to that input."""

from difflib import SequenceMatcher

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from runtime.external.paths import value_at
from runtime.json_schemas import schema_check, violation
from runtime.traffic import otlp
from runtime.traffic.otlp import counting
from runtime.versions.diffs import marked
from runtime.versions.matching import STEPS_AN_ITEM, Matcher
from runtime.versions.merge import merge
from tests.support.spans import export, order_trace, pairs, protobuf, span
from tests.support.traffic import send_spans


def test_matching_repetitive_text_stops_and_still_accounts_for_all_of_it(monkeypatch):
    before = [str(n % 101) for n in range(3000)]
    after = ["new" if n % 2 else word for n, word in enumerate(before)]
    searched, search = [], SequenceMatcher.find_longest_match

    def counted(self, alo, ahi, *rest):
        searched.append(sum(len(self.b2j.get(word, ())) for word in before[alo:ahi]))
        return search(self, alo, ahi, *rest)

    monkeypatch.setattr(SequenceMatcher, "find_longest_match", counted)
    pieces = [
        before[a:b] if tag == "equal" else after[c:d]
        for tag, a, b, c, d in Matcher(before, after).get_opcodes()
    ]
    assert [word for piece in pieces for word in piece] == after
    assert 0 < sum(searched) <= STEPS_AN_ITEM * 6000


def test_edits_far_apart_in_a_long_text_are_marked_and_merged_one_by_one():
    base = "\n".join(f"line{n}" for n in range(20_000))
    ours, theirs = base.replace("line1\n", "first\nadded\n"), base.replace("line19998", "last")
    both = merge({"text": base}, {"text": ours}, {"text": theirs})
    assert (both.content["text"], both.conflicts) == (ours.replace("line19998", "last"), [])
    assert marked(base, both.content["text"])[0].count("<del>") == 2


@pytest.mark.parametrize("step", ["[@,@]", "[@,@][]", "{a:@,b:@}", "join('',[@,@])"])
def test_a_path_that_keeps_doubling_is_cut_off(step):
    assert value_at(step, "a")
    with pytest.raises(ValueError, match="more than 8 times"):
        value_at("|".join([step] * 30), "a" * 1000)


@pytest.mark.parametrize("items", [{"enum": list(range(500))}, {"anyOf": [{"const": n} for n in range(500)]}])
def test_choices_times_items_are_bounded(monkeypatch, items):
    monkeypatch.setattr("runtime.json_schemas.MAX_STEPS", 2000)
    assert violation({"items": items}, [499]) is None
    assert "more than 2,000 steps" in violation({"items": items}, [499] * 500)


@pytest.mark.parametrize(
    ("schema", "limit"), [({"enum": [1] * 20_000}, "20,000 values"), ({"pattern": "a" * 2001}, "2,000 char")]
)
def test_a_schema_has_a_size(schema, limit):
    with pytest.raises(ValueError, match=limit):
        schema_check(schema)


def test_an_export_has_a_number_of_spans_and_an_attribute_a_depth(api, monkeypatch):
    value = {"intValue": 1}
    for _ in range(260):
        value = {"arrayValue": {"values": [value]}}
    reply = send_spans(api, [span(1) | {"attributes": [{"key": "a", "value": value}]}, span(2)])
    assert (
        reply["partialSuccess"]["errorMessage"] == "span 1: an attribute is nested more than 64 levels deep"
    )
    monkeypatch.setattr("runtime.traffic.otlp.spans.MAX_SPANS", 1)
    assert "1 spans" in send_spans(api, [span(3), span(4)], expect=413)["message"]


def sized(number, content):
    size = len(content)
    return bytes([number << 3 | 2, size & 127 | 128, size >> 7 & 127 | 128, size >> 14]) + content


def empty(number):
    return bytes([number << 3 | 2, 0]) * 600_000


@pytest.mark.parametrize(
    ("body", "status", "reason"),
    [
        (sized(1, sized(2, empty(2))), 413, b"100,000 spans"),
        (empty(1), 413, b"200,000 values"),
        (sized(1, sized(2, sized(2, empty(13)))), 413, b"200,000 values"),
        (sized(1, sized(1, sized(1, sized(2, sized(5, empty(1)))))), 413, b"200,000 values"),
        (sized(1, b"\x08" + b"\xff" * 20 + empty(2)), 400, b"not an OTLP trace export"),
        (b"\x0b" + empty(1), 400, b"not an OTLP trace export"),
    ],
    ids=["spans", "resources", "links", "items of an attribute", "an endless number", "a group"],
)
def test_protobuf_is_counted_before_it_is_parsed(api, monkeypatch, body, status, reason):
    monkeypatch.setattr(counting, "MAX_VALUES", 200_000)
    monkeypatch.setattr(ExportTraceServiceRequest, "FromString", None)
    reply = api.send("POST", "/otlp/v1/traces", body, None, otlp.PROTOBUF)
    assert (reply.status_code, reason in reply.content) == (status, True)


def test_an_export_that_has_been_counted_is_read_as_any_other(monkeypatch):
    body = protobuf(export([*order_trace(question="Where? " * 50_000), span(5, {"a": -1, "b": 0.5})]))
    plain = otlp.export_read(body, otlp.PROTOBUF)
    monkeypatch.setattr(counting, "FREE_MESSAGES", 0)
    assert (otlp.export_read(body, otlp.PROTOBUF), len(plain.spans)) == (plain, 5)


def test_a_span_carries_only_the_names_in_its_resource():
    request = export([span(1)], service="s" * 1000)
    request["resourceSpans"][0]["resource"]["attributes"] += pairs({"host.name": "h", "user.id": 7})
    (read,) = otlp.export_read(protobuf(request), otlp.PROTOBUF).spans
    assert read.resource == {"service.name": "s" * 200, "user.id": "7"}
