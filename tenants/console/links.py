from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse

from tenants.actors import Actor


def org_url(actor: Actor, name: str, *args: object) -> str:
    return reverse(name, args=[actor.organisation.id, *args])


def org_redirect(actor: Actor, name: str, *args: object) -> HttpResponse:
    return HttpResponseRedirect(org_url(actor, name, *args))


def is_htmx(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers
