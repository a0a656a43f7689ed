from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.urls import reverse
from django_htmx.middleware import HtmxDetails

from tenants.actors import Actor


def org_url(actor: Actor, name: str, *args: object, query: QueryDict | None = None) -> str:
    return reverse(name, args=[actor.organisation.id, *args], query=query)


def org_redirect(actor: Actor, name: str, *args: object, query: QueryDict | None = None) -> HttpResponse:
    return HttpResponseRedirect(org_url(actor, name, *args, query=query))


def is_htmx(request: HttpRequest) -> bool:
    return bool(htmx_of(request))


def htmx_of(request: HttpRequest) -> HtmxDetails:
    details: HtmxDetails = request.htmx  # type: ignore[attr-defined]
    return details
