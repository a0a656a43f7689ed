import asyncio
from datetime import datetime, timedelta

import pytest
from django.utils import timezone
from standardwebhooks import Webhook as Verifier
from standardwebhooks import WebhookVerificationError

from tenants.events import delivery
from tenants.events.models import Delivery, Webhook
from tenants.events.services import event_emit
from tenants.work import claim, tick
from tests.support.clients import at_once
from tests.support.model_server import raw
from tests.support.running import scenario, work


@pytest.fixture
def hook(api, server):
    def hook_(answer=lambda _: {}, path="/hook", by=api, **fields):
        return by.post("/webhooks", {"url": server.route(path, answer), **fields}, expect=201)

    return hook_


def received(server, path="/hook"):
    return [request for request in server.requests if request.path == path]


def verified(request, secret):
    return Verifier(secret).verify(request.data, dict(request.headers))


def deliveries(api, webhook):
    return api.list(f"/webhooks/{webhook['id']}/deliveries")


def emit(api, times=1):
    for _ in range(times):
        event_emit(api.tenant_id, "evaluations.run.finished", run_id="evr_1")


def time_passes():
    Delivery.objects.filter(status="pending").update(next_attempt_at=timezone.now())
    tick()
    work()


def test_the_standard_library_verifies_a_finished_run(api, server, hook, build, suites):
    webhook, _unsubscribed = hook(), hook(path="/other", events=["improvements.proposal.created"])
    run = suites.run(suites.make(build.agent(), scenario("Hi")))
    (request,), (event,) = received(server), api.list("/events")
    payload = verified(request, webhook["secret"])
    assert payload["id"] == request.headers["webhook-id"] == event["id"]
    assert (payload["type"], payload["data"]["run_id"]) == ("evaluations.run.finished", run["id"])
    assert [each["status"] for each in deliveries(api, webhook)] == ["delivered"]
    assert not received(server, "/other")
    assert webhook["secret"] not in str([api.list("/webhooks"), list(Webhook.objects.values())])


def test_a_failure_is_retried_under_one_id_with_growing_waits_and_then_given_up(api, server, hook):
    webhook, waits = hook(lambda _: raw(500)), []
    emit(api)
    for _ in range(12):
        time_passes()
        if again := Delivery.objects.get().next_attempt_at:
            waits.append((again - Delivery.objects.get().last_attempt_at).total_seconds())
    assert all(low - 1 <= wait <= low * 1.2 for wait, low in zip(waits, delivery.WAITS, strict=True))
    assert len(received(server)) == 10
    assert len({request.headers["webhook-id"] for request in received(server)}) == 1
    (failed,) = deliveries(api, webhook)
    assert (failed["status"], api.list("/webhooks")[0]["last_error"]) == ("failed", "The server answered 500")

    server.route("/hook", lambda _: raw(204))
    api.post(f"/webhooks/{webhook['id']}/deliveries/{failed['id']}/retry", expect=202)
    work()
    assert deliveries(api, webhook)[0]["status"] == "delivered"
    assert api.list("/webhooks")[0]["failing_since"] is None


def test_an_overloaded_server_is_left_alone_for_as_long_as_it_asks(api, server, hook):
    webhook = hook(lambda _: raw(429, headers={"Retry-After": "600"}))
    emit(api, 3)
    work()
    assert len(received(server)) == 1
    moments = [datetime.fromisoformat(each["next_attempt_at"]) for each in deliveries(api, webhook)]
    assert min(moments) > timezone.now() + timedelta(seconds=500)


def test_gone_disables_and_a_redirect_is_not_followed(api, server, hook):
    gone = hook(lambda _: raw(410))
    moved = hook(lambda _: raw(307, headers={"Location": server.route("/there", lambda _: {})}), "/moved")
    emit(api, 2)
    work()
    assert api.get(f"/webhooks/{gone['id']}")["disabled"]
    assert (len(received(server)), received(server, "/there")) == (1, [])
    assert deliveries(api, moved)[0]["response_status"] == 307


def test_an_address_that_is_not_allowed_gets_nothing_and_the_error_names_the_setting(
    api, server, hook, settings
):
    settings.OUTBOUND_ALLOW, webhook = [], hook()
    api.post(f"/webhooks/{webhook['id']}/test", expect=202)
    work()
    assert "CORE_OUTBOUND_ALLOW" in deliveries(api, webhook)[0]["error"]
    assert not server.requests


def test_a_slow_server_holds_up_no_other(api, server, hook):
    async def slow(_):
        while len(received(server)) < 3:
            await asyncio.sleep(0.01)
        return {}

    hook(slow, "/slow"), hook()
    emit(api, 3)
    work()
    assert list(Delivery.objects.values_list("status", "attempts")) == [("delivered", 1)] * 6


def test_several_workers_send_each_once_and_take_over_from_a_dead_one(api, server, hook, monkeypatch):
    hook()
    emit(api, 10)
    claim(delivery.due(), "elsewhere/dead")
    Delivery.objects.exclude(lease_holder=None).update(lease_until=timezone.now())
    monkeypatch.setattr("tenants.work.busy_here", lambda rows: False)
    at_once(3, lambda _: delivery.deliver())
    assert sorted(r.headers["webhook-id"] for r in received(server)) == sorted(
        e["id"] for e in api.list("/events")
    )


def test_after_a_rotation_both_secrets_verify_for_a_while(api, server, hook):
    old = hook()
    new = api.post(f"/webhooks/{old['id']}/rotate")
    for _ in range(2):
        api.post(f"/webhooks/{old['id']}/test")
        work()
        Webhook.objects.update(old_secret_until=timezone.now())
    during, after = received(server)
    assert verified(during, old["secret"]) == verified(during, new["secret"])
    assert verified(after, new["secret"])["type"] == "webhooks.test"
    with pytest.raises(WebhookVerificationError):
        verified(after, old["secret"])


def test_a_webhook_gets_no_more_than_the_key_that_last_saved_it(api, server, hook, build, suites):
    webhook, narrow = hook(), api.with_key(policy={"agents": ["shop"]})
    narrow.patch(f"/webhooks/{webhook['id']}", {"url": webhook["url"]})
    shop, _ = (
        suites.run(suites.make(build.agent(name=name), scenario("Hi"))) for name in ("shop", "payroll")
    )
    assert [request.body["data"]["run_id"] for request in received(server)] == [shop["id"]]
    assert len(deliveries(api, webhook)) == 1

    api.delete(f"/keys/{narrow.key_id}")
    emit(api)
    work()
    assert len(received(server)) == 1
    assert "no longer works" in api.get(f"/webhooks/{webhook['id']}")["last_error"]


def test_bad_input_names_its_field(api, outsider, hook):
    assert api.invalid("POST", "/webhooks", {"url": "ftp://x", "events": ["run"]}) == ["url", "events.0"]
    outsider.get(f"/webhooks/{hook()['id']}/deliveries", expect=404)
    for _ in range(19):
        webhook = hook()
    api.post("/webhooks", {"url": webhook["url"]}, expect=409)
