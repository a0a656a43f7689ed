"""A refusal names its limit. `make chaos` holds the same refusals to a cap on time and memory."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from hypothesis import given
from hypothesis import strategies as st

from tenants.errors import TooLarge
from tenants.json_limits import need_few_values
from tests.support.pages import send

MANY = b'{"a":[' + b"0," * 1_000_000 + b"0]}"
TEXTS = st.text('a,[]{}"\\', max_size=6)
VALUES = st.recursive(
    TEXTS | st.none(), lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXTS, inner, max_size=4)
)


def inside(value):
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
    return sum(1 + inside(item) for item in items)


@given(VALUES)
def test_values_are_counted_as_a_parser_would(value):
    document = json.dumps([value]).encode()
    need_few_values(document, inside([value]))
    with pytest.raises(TooLarge):
        need_few_values(document, inside([value]) - 1)


@pytest.mark.parametrize("path", ["/agents", "/mcp", "/conversations/import"])
def test_json_with_too_many_values_is_refused_unparsed(api, path):
    assert "1,000,000 values" in api.send("POST", path, MANY).text


def test_an_object_has_a_number_of_fields(api):
    assert "100,000 fields" in api.post("/agents", dict.fromkeys(range(100_001)), expect=422)["detail"]


def test_commas_in_a_long_text_are_no_values():
    need_few_values(json.dumps(['\\",' * 1_000_000, "\\", "," * 2_000_000]).encode(), 3)


@pytest.mark.parametrize("path", ["/agents", "/conversations/import"])
def test_nesting_past_the_parsers_own_bound_names_ours(api, path):
    assert "64 levels" in api.send("POST", path, b"[" * 1000).text


def test_a_form_or_query_past_a_limit_names_it(api, admin, settings):
    settings.DATA_UPLOAD_MAX_NUMBER_FIELDS, settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 2, 2**20
    assert "2 fields" in api.get("/agents?a&b&c", expect=413)["detail"]
    assert "2 fields" in send(admin, "agents/new", 413, a=1, b=2, c=3).text
    assert "1 MiB" in send(admin, "agents/new", 413, name="a" * 2**20).text


def test_a_large_upload_is_read_only_for_someone_who_is_signed_in(admin, settings, monkeypatch):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 1000

    def status(client):
        file = SimpleUploadedFile("a.jsonl", b"{}".ljust(2000))
        return client.post(f"/o/{admin.tenant_id}/imports", {"file": file}).status_code

    visitor = Client(enforce_csrf_checks=True)
    visitor.cookies["csrftoken"] = "a" * 32
    assert (status(visitor), status(admin.client)) == (413, 302)
    monkeypatch.setattr("tenants.form_limits.MAX_UPLOAD_BYTES", 2000)
    assert status(admin.client) == 413
