from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from tenants.actors import Actor
from tenants.console.access import console
from tenants.console.links import org_redirect, org_url
from tenants.console.paging import paged
from tenants.console.secrets import shown_once
from tenants.events import webhooks
from tenants.events.delivery import due
from tenants.events.forms import WebhookForm
from tenants.events.kinds import KINDS
from tenants.events.models import Webhook
from tenants.events.schemas import WebhookIn, WebhookPatch


@console
def webhook_list(request: HttpRequest, actor: Actor) -> HttpResponse:
    return render(request, "webhooks/list.html", {"webhooks": webhooks.webhook_list(actor).order_by("-id")})


@console
def webhook_new(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.need_management()
    form = WebhookForm.of(request, {"events": list(KINDS)})
    if form.submit(lambda data: webhooks.webhook_create(actor, WebhookIn.parse(data))):
        return _secret_page(
            request, actor, form.result, _("Verify deliveries with it, using any Standard Webhooks library.")
        )
    page = {"title": _("New webhook"), "back": org_url(actor, "webhooks"), "back_label": _("Webhooks")}
    return form.page(request, "components/form_page.html", {"submit": _("Make the webhook"), **page})


@console
def webhook(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    found = webhooks.webhook_read(actor, id)
    form = WebhookForm.of(request, vars(found))
    if form.submit(lambda data: webhooks.webhook_update(actor, id, WebhookPatch.parse(data))):
        messages.success(request, _("The webhook is saved."))
        return org_redirect(actor, "webhook", id)
    page, sending = paged(request, webhooks.delivery_list(actor, id)), due().filter(webhook=found).exists()
    return form.page(request, "webhooks/webhook.html", {"webhook": found, "page": page, "sending": sending})


@require_POST
@console
def webhook_switch(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    webhooks.webhook_update(actor, id, WebhookPatch(disabled=request.POST.get("to") != "on"))
    return org_redirect(actor, "webhook", id)


@require_POST
@console
def webhook_test(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    webhooks.webhook_test(actor, id)
    return org_redirect(actor, "webhook", id)


@require_POST
@console
def webhook_rotate(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    lead = _("For a day, deliveries are also signed with the old secret.")
    return _secret_page(request, actor, webhooks.webhook_rotate(actor, id), lead)


@require_POST
@console
def webhook_delete(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    webhooks.webhook_delete(actor, id)
    messages.success(request, _("The webhook is deleted."))
    return org_redirect(actor, "webhooks")


@require_POST
@console
def delivery_retry(request: HttpRequest, actor: Actor, webhook_id: str, id: str) -> HttpResponse:
    webhooks.delivery_retry(actor, webhook_id, id)
    return org_redirect(actor, "webhook", webhook_id)


def _secret_page(request: HttpRequest, actor: Actor, webhook: Webhook, lead: str) -> HttpResponse:
    back = {"back": org_url(actor, "webhook", webhook.id), "back_label": _("Webhook")}
    return shown_once(request, webhook.secret, title=_("Signing secret"), lead=lead, **back)
