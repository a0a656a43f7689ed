from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from tenants.actors import Actor
from tenants.console.access import console
from tenants.console.links import org_redirect, org_url
from tenants.console.paging import paged
from tenants.console.secrets import shared_url, shown_once
from tenants.keys import services
from tenants.keys.forms import PRESETS, KeyForm
from tenants.keys.schemas import KeyIn, KeyPatch
from tenants.operators.names import names_of
from tenants.usage.summary import month_totals


@console
def keys(request: HttpRequest, actor: Actor) -> HttpResponse:
    page = paged(request, services.key_list(actor))
    return render(request, "keys/list.html", {"page": page, "rows": month_totals(page)})


@console
def key_new(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.need_management()
    preset = request.GET.get("preset", "")
    form = KeyForm.of(request, {"capabilities": PRESETS[preset][1]} if preset in PRESETS else None)
    if form.submit(lambda data: services.key_create(actor, KeyIn.parse(data))):
        page = {"title": form.result.name, "back": org_url(actor, "keys"), "back_label": _("Keys")}
        return shown_once(
            request, form.result.secret, "keys/made.html", api=shared_url(request, "/api/v1"), **page
        )
    return form.page(request, "keys/new.html", {"presets": PRESETS, "preset": preset})


@console
def key(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    found = services.key_read(actor, id)
    form = KeyForm.of(request, vars(found))
    if form.submit(lambda data: services.key_update(actor, id, KeyPatch.parse(data))):
        messages.success(request, _("The key is saved."))
        return org_redirect(actor, "keys")
    maker = names_of([found.created_by])[found.created_by]
    return form.page(
        request, "keys/key.html", {"key": found, "maker": maker, "total": month_totals([found])[0]}
    )


@require_POST
@console
def key_switch(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    services.key_update(actor, id, KeyPatch(disabled=request.POST.get("to") != "on"))
    return org_redirect(actor, "key", id)


@require_POST
@console
def key_delete(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    services.key_delete(actor, id)
    messages.success(request, _("The key is deleted."))
    return org_redirect(actor, "keys")
