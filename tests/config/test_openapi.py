import re
from collections import Counter

from django.test import Client
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema
from playwright.sync_api import expect

from config.openapi.document import document, operations
from config.urls import _gather


def test_the_document_is_valid_openapi_and_needs_no_key():
    document.cache_clear()
    served = Client().get("/api/v1/openapi.json").json()
    validate_schema(served)
    assert not GENERATOR_STATS
    assert served["components"]["securitySchemes"]["key"] == {"type": "http", "scheme": "bearer"}
    assert not [name for name in served["components"]["schemas"] if "__" in name], "Two classes share a name"


def test_every_route_is_described_once_with_a_name_and_a_summary():
    routes = {
        (method.upper(), "/" + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", str(pattern.pattern)))
        for pattern in _gather("api")
        for method in pattern.callback.actions
        if method != "head"
    }
    assert {(method, path) for method, path, _ in operations()} == routes
    names = Counter(operation["operationId"] for *_, operation in operations())
    assert [name for name, count in names.items() if count > 1] == []
    assert [operation["operationId"] for *_, operation in operations() if "summary" not in operation] == []


def test_an_operation_states_its_headers_capabilities_and_problems():
    start = document()["paths"]["/evaluations/{id}/runs"]["post"]
    assert [item["name"] for item in start["parameters"]] == ["id", "X-Core-Subject", "Idempotency-Key"]
    assert start["x-capabilities"] == ["evaluations", "agents", "threads"]
    assert list(start["responses"]["422"]["content"]) == ["application/problem+json"]
    change = document()["paths"]["/agents/{id}"]["patch"]
    assert "If-Match" in [item["name"] for item in change["parameters"]]


def test_the_reference_page_links_a_route_to_its_objects_without_another_host(open_page, site):
    page = open_page(None, "/api/reference")
    route = page.locator("#evaluations_runs_create")
    route.locator("summary").click()
    expect(route.get_by_role("row", name="repeats")).to_contain_text("≤ 20")
    route.get_by_role("link", name="RunOut").click()
    expect(page.locator("#schema-RunOut")).to_be_visible()
    loaded = page.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)")
    assert loaded and all(url.startswith(site) for url in loaded)
