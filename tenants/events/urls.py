from django.urls import path

from tenants.api.views import routes
from tenants.events import views
from tenants.events.api import DeliveryApi, EventApi, WebhookApi

api = [
    *routes("events", EventApi),
    *routes("webhooks", WebhookApi),
    *routes("webhooks/<webhook_id>/deliveries", DeliveryApi, "deliveries"),
]
console = [
    path("webhooks", views.webhook_list, name="webhooks"),
    path("webhooks/new", views.webhook_new, name="webhook-new"),
    path("webhooks/<id>", views.webhook, name="webhook"),
    path("webhooks/<id>/switch", views.webhook_switch, name="webhook-switch"),
    path("webhooks/<id>/test", views.webhook_test, name="webhook-test"),
    path("webhooks/<id>/rotate", views.webhook_rotate, name="webhook-rotate"),
    path("webhooks/<id>/delete", views.webhook_delete, name="webhook-delete"),
    path("webhooks/<webhook_id>/deliveries/<id>/retry", views.delivery_retry, name="delivery-retry"),
]
