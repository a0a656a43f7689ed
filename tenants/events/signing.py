"""A delivery as a Standard Webhooks request."""

import base64
import hmac
from contextlib import suppress

from django.utils import timezone
from pydantic_core import to_json

from tenants.events.models import Delivery, Webhook
from tenants.outbound import JSON_HEADERS
from tenants.sealed import KeyLost, unseal


def signed_request(delivery: Delivery) -> tuple[bytes, dict[str, str]]:
    source = delivery.event or delivery
    body = to_json(
        {
            "id": source.id,
            "type": delivery.type,
            "timestamp": source.created_at,
            "organisation_id": delivery.organisation_id,
            "data": delivery.event.data if delivery.event else {},
        }
    )
    now = int(timezone.now().timestamp())
    content = f"{source.id}.{now}.".encode() + body
    signatures = " ".join(_signature(secret, content) for secret in _secrets(delivery.webhook))
    return body, {
        **JSON_HEADERS,
        "webhook-id": source.id,
        "webhook-timestamp": str(now),
        "webhook-signature": signatures,
    }


def _secrets(webhook: Webhook) -> list[str]:
    secrets = [unseal(webhook.sealed_secret)]
    if webhook.old_secret_until and webhook.old_secret_until > timezone.now():
        with suppress(KeyLost):  # Rotating is how a secret that cannot be read is replaced.
            secrets.append(unseal(webhook.sealed_old_secret))
    return secrets


def _signature(secret: str, content: bytes) -> str:
    key = base64.b64decode(secret.removeprefix("whsec_"))
    return f"v1,{base64.b64encode(hmac.digest(key, content, 'sha256')).decode()}"
