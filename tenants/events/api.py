from django.db.models import QuerySet
from rest_framework.decorators import action

from tenants.api.views import ApiViewSet, endpoint
from tenants.events import webhooks
from tenants.events.models import Delivery, Webhook
from tenants.events.schemas import (
    DeliveryOut,
    EventFilter,
    EventList,
    NewWebhookOut,
    WebhookIn,
    WebhookOut,
    WebhookPatch,
)
from tenants.events.services import event_list
from tenants.schemas import Json


class EventApi(ApiViewSet):
    for_people = False

    @endpoint(query=EventFilter, returns=EventList)
    def list(self, query: EventFilter) -> Json:
        """List events in the order in which they were committed.

        Pass the last `next_cursor` that was not null as `after`, and no event is missed or repeated.
        """
        events = event_list(self.actor, query)
        return {"data": events, "next_cursor": events[-1].id if events else None}


class WebhookApi(ApiViewSet):
    capability = ("management",)
    for_people = False

    @endpoint(lists=WebhookOut)
    def list(self) -> QuerySet[Webhook]:
        """List the organisation's webhooks."""
        return webhooks.webhook_list(self.actor)

    @endpoint(body=WebhookIn, returns=NewWebhookOut, status=201)
    def create(self, body: WebhookIn) -> Webhook:
        """Make a webhook. Its secret is shown this once."""
        return webhooks.webhook_create(self.actor, body)

    @endpoint(returns=WebhookOut)
    def retrieve(self, id: str) -> Webhook:
        """Read a webhook."""
        return webhooks.webhook_read(self.actor, id)

    @endpoint(body=WebhookPatch, returns=WebhookOut)
    def partial_update(self, id: str, body: WebhookPatch) -> Webhook:
        """Change or disable a webhook. From then on it is sent what the caller may see."""
        return webhooks.webhook_update(self.actor, id, body)

    @endpoint(status=204)
    def destroy(self, id: str) -> None:
        """Delete a webhook and its deliveries."""
        webhooks.webhook_delete(self.actor, id)

    @action(["post"], detail=True)
    @endpoint(returns=NewWebhookOut)
    def rotate(self, id: str) -> Webhook:
        """Give a webhook a new secret. For a day, deliveries are also signed with the old one."""
        return webhooks.webhook_rotate(self.actor, id)

    @action(["post"], detail=True)
    @endpoint(returns=DeliveryOut, status=202)
    def test(self, id: str) -> Delivery:
        """Send a signed message of type webhooks.test, once."""
        return webhooks.webhook_test(self.actor, id)


class DeliveryApi(ApiViewSet):
    capability = ("management",)
    for_people = False

    @endpoint(lists=DeliveryOut)
    def list(self, webhook_id: str) -> QuerySet[Delivery]:
        """List a webhook's deliveries of the last 30 days."""
        return webhooks.delivery_list(self.actor, webhook_id)

    @action(["post"], detail=True)
    @endpoint(returns=DeliveryOut, status=202)
    def retry(self, webhook_id: str, id: str) -> Delivery:
        """Send a delivery again now."""
        return webhooks.delivery_retry(self.actor, webhook_id, id)
