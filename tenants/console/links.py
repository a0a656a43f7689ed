from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.urls import reverse

from tenants.actors import Actor


def org_url(actor: Actor, name: str, *args: object, query: QueryDict | None = None) -> str:
    return reverse(name, args=[actor.organisation.id, *args], query=query)


def org_redirect(actor: Actor, name: str, *args: object, query: QueryDict | None = None) -> HttpResponse:
    return HttpResponseRedirect(org_url(actor, name, *args, query=query))


def is_htmx(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers
