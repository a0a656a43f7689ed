import base64
from datetime import timedelta

import pytest
from django.utils import timezone

from tenants.sealed import seal
from tenants.subjects import tokens
from tests.support.children import child_of
from tests.support.clients import Api
from tests.support.dump import database_dump
from tests.support.traffic import line, load


def holder(api, subject_id="u-1", **body):
    return Api(api.tenant_id, secret=api.post(f"/subjects/{subject_id}/tokens", body, expect=201)["token"])


def say(client, agent, **options):
    return client.post("/responses", {"agent_id": agent["id"], "input": "Hello"}, **options)


@pytest.mark.parametrize("header", ["u-1", "[]", '{"id": ""}', '{"id": "u-1", "role": 1}', "[" * 9000])
def test_a_wrong_subject_header_is_refused_on_the_header(api, header):
    assert api.invalid("GET", "/threads", headers={"X-Core-Subject": header}) == ["header.X-Core-Subject"]


def test_a_request_for_a_person_makes_and_reads_only_their_turns_and_keeps_no_attribute(api, build, database):
    agent = build.agent()
    theirs, others = (
        say(api.for_subject("u-1", team="canary-team"), agent),
        say(api.for_subject("u-2"), agent),
    )
    assert [turn["id"] for turn in api.for_subject("u-1").list("/responses")] == [theirs["id"]]
    api.for_subject("u-1").get(f"/threads/{others['thread_id']}", expect=404)
    assert "canary-team" not in database_dump(database)


def test_once_rules_exist_a_person_may_use_what_the_matching_rules_allow_within_the_policy(api, build):
    payroll, sales = build.agent(name="payroll"), build.agent(name="sales")
    say(api.for_subject("u-1"), payroll)
    api.patch("/organisation", {"subject_rules": [{"when": {"team": "pay"}, "allow": {"agents": ["pay*"]}}]})
    say(api.for_subject("u-1", team=["it", "pay"]), payroll)
    say(api.for_subject("u-1", team="pay"), sales, expect=403)
    say(api.for_subject("u-1", team="it"), payroll, expect=403)
    say(api.with_key(policy={"agents": ["sales"]}).for_subject("u-1", team="pay"), payroll, expect=422)
    say(holder(api, attributes={"team": "pay"}), payroll)
    say(holder(api.for_subject("u-1", team="pay")), payroll)
    say(holder(api), payroll, expect=403)
    say(api, sales)


def test_a_key_that_requires_a_subject_must_name_one_on_evaluations_too(api, build):
    agent, strict = build.agent(), api.with_key(policy={"require_subject": True})
    assert say(strict, agent, expect=403)["code"] == "policy_denied"
    strict.get("/evaluations", expect=403)
    strict.for_subject("u-1").get("/evaluations")
    assert say(holder(strict), agent)["subject_id"] == "u-1"


def test_a_token_can_only_make_and_read_that_persons_turns(api, build):
    agent, token = build.agent(), holder(api, "team/u-1")
    others, own = say(api.for_subject("u-2"), agent), say(token, agent)
    assert [(turn["id"], turn["subject_id"]) for turn in token.list("/responses")] == [
        (own["id"], "team/u-1")
    ]
    token.get(f"/responses/{others['id']}", expect=404)
    for path in ("/agents", "/organisation", "/usage", "/memory", f"/responses/{own['id']}/trace"):
        token.get(path, expect=403)
    token.post("/subjects/u-2/tokens", expect=403)
    token.delete("/subjects/u-2", expect=403)
    token.get("/responses", headers={"X-Core-Subject": '{"id": "u-2"}'}, expect=403)


def test_a_token_holds_nothing_readable(api):
    token = holder(api, "canary-id", attributes={"team": "canary-team"}).secret
    assert b"canary" not in base64.urlsafe_b64decode(token.removeprefix("st_"))


def test_a_token_dies_with_its_time_and_with_its_key(api, monkeypatch):
    key = api.with_key(["threads"])
    token, later = holder(key, expires_in=60), timezone.now() + timedelta(seconds=61)
    with monkeypatch.context() as patch:
        patch.setattr(tokens.timezone, "now", lambda: later)
        token.get("/threads", expect=401)
    token.get("/threads")
    api.patch(f"/keys/{key.key_id}", {"disabled": True})
    token.get("/threads", expect=401)


def test_only_a_key_that_makes_turns_makes_tokens_and_nothing_else_passes_for_one(api, admin):
    api.with_key(["traces"]).post("/subjects/u-1/tokens", expect=403)
    admin.post("/subjects/u-1/tokens", expect=403)
    assert api.invalid("POST", "/subjects/u-1/tokens", {"expires_in": 10**6}) == ["expires_in"]
    for secret in ("st_", "st_é", holder(api).secret[:-8], "st_" + seal("a model's key")):
        Api(api.tenant_id, secret=secret).get("/threads", expect=401)


def test_an_id_means_a_person_in_one_organisation_and_the_one_above_can_erase_there(api, outsider):
    child = child_of(api)
    for each in (api, child):
        load(each, line(subject_id="team/u-1"))
    api.delete("/subjects/team/u-1")
    assert (len(api.list("/threads")), len(child.list("/threads"))) == (0, 1)
    api.patch("/organisation", {"key_management_reserved": True})
    child.delete("/subjects/team/u-1", expect=403)
    below = f"/organisations/{child.tenant_id}/subjects/team/u-1"
    outsider.delete(below, expect=404)
    api.delete(below, expect=204)
    assert child.list("/threads") == []
    assert child.list("/audit?action=subjects.erased")[0]["actor"] == api.key_id
