import re
from unittest import mock

import psycopg
import pytest
from django.db import OperationalError
from django.test import Client


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "code"),
    [
        ("POST", "/keys", "{", 400, "malformed"),
        ("GET", "/keys/key_none", None, 404, "not_found"),
        ("GET", "/keys/%00", None, 404, "not_found"),
        ("GET", "/keys/", None, 404, "not_found"),
        ("PUT", "/keys", {}, 405, "method_not_allowed"),
        ("POST", "/keys", [], 422, "unprocessable_content"),
        ("GET", "/keys?limit=201", None, 422, "unprocessable_content"),
        ("GET", "/keys?limit=1&limit=2", None, 422, "unprocessable_content"),
        ("GET", "/keys?cursor=null", None, 422, "unprocessable_content"),
        ("GET", "/keys?colour=red", None, 422, "unprocessable_content"),
    ],
)
def test_every_refusal_is_a_problem_document(api, method, path, body, status, code):
    response = api.send(method, path, body)
    problem = response.json()
    assert response["Content-Type"] == "application/problem+json"
    assert (response.status_code, problem["status"], problem["code"]) == (status, status, code)
    assert problem["title"] and problem["detail"]


def test_ids_times_and_money_have_one_form(api):
    fields = {"monthly_cost_cap_eur": 0.1, "expires_at": "2099-01-01T02:00:00+02:00"}
    key = api.get(f"/keys/{api.with_key(**fields).key_id}")
    assert re.fullmatch("key_[0-9A-Z]{26}", key["id"])
    assert (key["object"], key["monthly_cost_cap_eur"], key["expires_at"]) == (
        "key",
        0.1,
        "2099-01-01T00:00:00Z",
    )


def test_a_patch_tells_absent_from_null(api):
    api.patch("/organisation", {"retention_days": 30, "monthly_cost_cap_eur": 5})
    changed = api.patch("/organisation", {"retention_days": None})
    assert (changed["retention_days"], changed["monthly_cost_cap_eur"]) == (None, 5)


def test_the_twin_and_the_pages_need_the_csrf_token_and_take_no_key(api, admin):
    strict = Client(enforce_csrf_checks=True)
    strict.force_login(admin.user)
    assert strict.patch(admin.base, {"name": "X"}, "application/json").status_code == 403
    assert "could not be verified" in strict.post(f"/o/{api.tenant_id}/settings", {"name": "X"}).text
    assert Client().get(f"{admin.base}/keys", headers=api.headers).status_code == 401
    assert admin.client.get("/api/v1/keys").status_code == 401


def test_the_audit_says_who_did_what_without_their_text(api, admin):
    key = admin.post("/keys", {"name": "a private name", "capabilities": []})
    admin.patch(f"/keys/{key['id']}", {"name": "another private name"})
    entries = api.list(f"/audit?target_id={key['id']}")
    assert [(each["action"], each["actor"]) for each in entries] == [
        ("keys.updated", f"operator:{admin.user.pk}"),
        ("keys.created", f"operator:{admin.user.pk}"),
    ]
    assert "private" not in str(entries)


def test_the_rate_limit_says_when_to_come_back(api, settings):
    settings.RATE_LIMIT = 0
    response = api.send("GET", "/organisation")
    assert (response.status_code, response.json()["code"]) == (429, "limit_reached")
    assert 0 < int(response["Retry-After"]) <= 60


@pytest.mark.parametrize("time", ["20270131", "2027", "31.1"])
def test_digits_are_not_taken_for_seconds_since_1970(api, time):
    assert api.invalid("GET", f"/usage?since={time}") == ["since"]
    assert api.invalid("POST", "/keys", {"name": "k", "capabilities": [], "expires_at": time}) == [
        "expires_at"
    ]


@pytest.mark.parametrize("time", ["2999-01-31T09:00:00", "2999-01-31T09:00:00.123"])
def test_the_plus_of_an_offset_need_not_be_encoded(api, time):
    assert api.list(f"/audit?until={time}+02:00") == api.list("/audit") != []


def test_a_body_may_start_with_a_byte_order_mark(api):
    assert api.patch("/organisation", '{"name": "Zoë"}'.encode("utf-8-sig"))["name"] == "Zoë"


def test_null_is_an_empty_list_object_or_text_but_no_number_or_yes(api, build, suites):
    path = f"/evaluations/{suites.make(build.agent())['id']}"
    nulls = dict.fromkeys(["description", "variables", "tool_variables", "tool_mocks"])
    made = api.post(f"{path}/scenarios", {"title": "t", "steps": [{"input": "Hi", "checks": None}], **nulls})
    assert ([made[name] for name in nulls], made["steps"][0]["checks"]) == (["", {}, {}, {}], [])
    assert api.invalid("POST", f"{path}/runs", {"repeats": None}) == ["repeats"]
    api.patch("/organisation", {"subject_rules": [{"when": {}, "allow": {}}]})
    assert api.patch("/organisation", {"name": "Kept"})["subject_rules"]
    assert api.patch("/organisation", {"subject_rules": None})["subject_rules"] == []
    documented = api.get("/openapi.json")["components"]["schemas"]["Step-Input"]["properties"]["checks"]
    assert {"type": "null"} in documented["anyOf"]


@pytest.mark.parametrize("header", ["X-Core-Subject", "Idempotency-Key"])
def test_a_header_that_the_web_server_emptied_is_refused_with_the_cause(api, header):
    problem = api.post("/evaluations/evl_1/runs", {}, headers={header: ""}, expect=422)
    assert problem["errors"][0]["field"] == f"header.{header}" and "outside ASCII" in problem["detail"]


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ({"kind": "polite"}, "Did you mean polite_tone?"),
        ({"kind": "regex"}, "Use one of contains_text, "),
        ({}, "kind: Field required"),
        ("polite_tone", "Input should be an object"),
    ],
)
def test_a_wrong_kind_is_explained_in_the_callers_words(api, check, message):
    body = {"title": "t", "steps": [{"input": "Hi", "checks": [check]}]}
    assert message in api.post("/evaluations/evl_1/scenarios", body, expect=422)["detail"]


@pytest.mark.parametrize("error", [OperationalError, psycopg.OperationalError])
def test_a_lost_database_is_a_503_whoever_reports_it(api, error):
    with mock.patch("tenants.audit.api.audit_list", side_effect=error):
        assert api.send("GET", "/audit").status_code == 503
