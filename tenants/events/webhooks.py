import base64
import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from tenants.actors import Actor
from tenants.audit.services import audit
from tenants.errors import Conflict
from tenants.events.delivery import deliver
from tenants.events.kinds import TEST
from tenants.events.models import Delivery, Webhook
from tenants.events.schemas import WebhookIn, WebhookPatch
from tenants.locks import lock
from tenants.sealed import seal
from tenants.work import RELEASED, enqueue

MAX_WEBHOOKS = 20
OLD_SECRET_LIFETIME = timedelta(days=1)


def webhook_list(actor: Actor) -> QuerySet[Webhook]:
    actor.need_oversight()
    return Webhook.visible_to(actor)


def webhook_read(actor: Actor, webhook_id: str) -> Webhook:
    actor.need_oversight()
    return Webhook.find(actor, webhook_id)


@transaction.atomic
def webhook_create(actor: Actor, data: WebhookIn) -> Webhook:
    actor.need_management()
    lock("events", actor.organisation.id)
    if webhook_list(actor).count() >= MAX_WEBHOOKS:
        raise Conflict(_("An organisation can have at most %(most)s webhooks.") % {"most": MAX_WEBHOOKS})
    webhook = Webhook(organisation=actor.organisation, key_id=actor.key_id, **data.model_dump())
    webhook.secret = _new_secret()
    webhook.sealed_secret = seal(webhook.secret)
    webhook.save(force_insert=True)
    audit(actor, "webhooks.created", webhook.id)
    return webhook


@transaction.atomic
def webhook_update(actor: Actor, webhook_id: str, patch: WebhookPatch) -> Webhook:
    """It passes to the caller, or a key could point a wider webhook at a server of its own."""
    webhook, changes = _held(actor, webhook_id), patch.given()
    webhook.change(key_id=actor.key_id, **changes)
    audit(actor, "webhooks.updated", webhook.id, fields=sorted(changes))
    return webhook


@transaction.atomic
def webhook_rotate(actor: Actor, webhook_id: str) -> Webhook:
    webhook = _held(actor, webhook_id)
    webhook.secret = _new_secret()
    webhook.change(
        sealed_old_secret=webhook.sealed_secret,
        old_secret_until=timezone.now() + OLD_SECRET_LIFETIME,
        sealed_secret=seal(webhook.secret),
    )
    audit(actor, "webhooks.secret.rotated", webhook.id)
    return webhook


@transaction.atomic
def webhook_delete(actor: Actor, webhook_id: str) -> None:
    # An event that is being addressed to it would otherwise fail, and with it the run that it reports.
    lock("events", actor.organisation.id)
    _held(actor, webhook_id).delete()
    audit(actor, "webhooks.deleted", webhook_id)


@transaction.atomic
def webhook_test(actor: Actor, webhook_id: str) -> Delivery:
    webhook = _enabled(actor, webhook_id)
    audit(actor, "webhooks.tested", webhook.id)
    enqueue(deliver)
    return Delivery.objects.create(organisation=actor.organisation, webhook=webhook, type=TEST)


def delivery_list(actor: Actor, webhook_id: str) -> QuerySet[Delivery]:
    return Delivery.visible_to(actor).filter(webhook=webhook_read(actor, webhook_id))


@transaction.atomic
def delivery_retry(actor: Actor, webhook_id: str, delivery_id: str) -> Delivery:
    """One more attempt, now, under the same `webhook-id`."""
    delivery = Delivery.find(actor, delivery_id, lock=True, webhook=_enabled(actor, webhook_id))
    delivery.change(status="pending", next_attempt_at=timezone.now(), **RELEASED)
    audit(actor, "webhooks.delivery.retried", delivery.id)
    enqueue(deliver)
    return delivery


def _held(actor: Actor, webhook_id: str) -> Webhook:
    actor.need_management()
    return Webhook.find(actor, webhook_id, lock=True)


def _enabled(actor: Actor, webhook_id: str) -> Webhook:
    webhook = _held(actor, webhook_id)
    if webhook.disabled:
        raise Conflict(_("This webhook is disabled. Enable it first."))
    return webhook


def _new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
