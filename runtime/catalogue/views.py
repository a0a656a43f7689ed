from decimal import Decimal
from typing import Annotated

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from pydantic import Field

from runtime.agents.users import agents_shown
from runtime.catalogue import services
from runtime.catalogue.forms import ModelForm, PriceForm, RouterForm
from runtime.catalogue.list_prices import list_price
from runtime.catalogue.models import ROUTER
from runtime.catalogue.schemas import ModelIn, ModelPatch
from runtime.versions.schemas import NameFilter
from tenants.actors import Actor
from tenants.console.access import console
from tenants.console.links import org_redirect
from tenants.console.paging import Rows, query_of
from tenants.errors import Conflict, LimitReached, UpstreamFailed
from tenants.schemas import Name, Query


class PriceQuery(Query):
    name: Name = ""
    upstream_model: Name = ""
    base_url: Annotated[str, Field(max_length=2000)] = ""
    rate: Annotated[Decimal, Field(gt=0, le=100)] = Decimal(1)
    fill: bool = False


@console
def model_list(request: HttpRequest, actor: Actor) -> HttpResponse:
    return render(
        request, "models/list.html", {"page": Rows(services.model_list(actor, query_of(request, NameFilter)))}
    )


@console
def model_new(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.need_management()
    form_class = RouterForm if request.GET.get("kind") == ROUTER else ModelForm
    form = form_class.of(request, actor=actor, model=None)
    if form.submit(lambda data: services.model_create(actor, ModelIn.parse(data))):
        messages.success(request, _("Saved. Test it to see whether it answers."))
        return org_redirect(actor, "model", form.result.id)
    return form.page(request, "models/new.html")


@console
def model_detail(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    model = services.model_read(actor, id)
    form_class = RouterForm if model.provider == ROUTER else ModelForm
    form = form_class.of(request, vars(model) | {"base_url": model.shown_url}, actor=actor, model=model)
    if form.submit(lambda data: services.model_update(actor, id, ModelPatch.parse(data))):
        messages.success(request, _("Saved."))
        return org_redirect(actor, "model", id)
    users = agents_shown(actor, "model", [model.name])
    return form.page(request, "models/model.html", {"model": model, "users": users})


@require_POST
@console
def model_test(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    try:
        call = services.model_test(actor, id)
    except (UpstreamFailed, LimitReached, Conflict) as refusal:
        return render(request, "models/tested.html", {"reason": refusal.detail})
    return render(request, "models/tested.html", {"call": call, "latency_ms": call.reply.seconds * 1000})


@console
def model_prices(request: HttpRequest, actor: Actor) -> HttpResponse:
    query = query_of(request, PriceQuery)
    price = list_price(query.upstream_model or query.name, query.base_url)
    filled = PriceForm(initial=price.euros(query.rate)) if price and query.fill else None
    return render(request, "models/list_price.html", {"price": price, "rate": query.rate, "filled": filled})


@require_POST
@console
def model_delete(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    services.model_delete(actor, id)
    messages.success(request, _("The model is deleted."))
    return org_redirect(actor, "models")
