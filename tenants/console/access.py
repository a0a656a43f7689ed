"""The entrance to console pages: who is looking, and how a refusal is shown to them."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.utils.cache import patch_cache_control, patch_vary_headers
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh, trigger_client_event

from tenants.actors import Actor, operator_actor
from tenants.console.links import is_htmx
from tenants.console.refusals import refusal_page
from tenants.errors import Refusal
from tenants.operators.roles import Role
from tenants.schemas import Json

View = Callable[..., HttpResponseBase]


def console(view: View) -> View:
    """Call `view(request, actor, **rest)` for the signed-in operator in the path's organisation."""

    @wraps(view)
    def guarded(request: HttpRequest, tenant_id: str, **rest: Any) -> HttpResponseBase:
        if not request.user.is_authenticated:
            # A fragment's address is no place to come back to, so the whole page asks for the sign-in.
            return (
                HttpResponseClientRefresh()
                if is_htmx(request)
                else redirect_to_login(request.get_full_path())
            )
        try:
            actor = request.actor = operator_actor(request.user, tenant_id)  # type: ignore[attr-defined]
            response = view(request, actor, **rest)
        except Refusal as refusal:
            response = _refused(request, refusal)
        if is_htmx(request) and isinstance(response, HttpResponseRedirect):
            # htmx would follow it unseen, and swap a whole page into a fragment's place.
            return HttpResponseClientRedirect(response.url)
        patch_cache_control(response, private=True, no_cache=True)
        patch_vary_headers(response, ["HX-Request"])
        return response

    return require_http_methods(["GET", "HEAD", "POST"])(guarded)


def public(view: View) -> View:
    """For a page behind a secret link, outside any organisation."""

    @wraps(view)
    def guarded(request: HttpRequest, **rest: Any) -> HttpResponseBase:
        try:
            return view(request, **rest)
        except Refusal as refusal:
            return _refused(request, refusal)

    return never_cache(guarded)


def with_toast(response: HttpResponse, text: str, tone: str = "good") -> HttpResponse:
    return trigger_client_event(response, "toast", {"text": str(text), "tone": tone})


def context(request: HttpRequest) -> Json:
    """What every template may ask. It only hides controls; the services decide."""
    actor: Actor | None = getattr(request, "actor", None)
    if actor is None:
        return {}
    may = {
        "review": actor.holds(Role.REVIEWER),
        "edit": actor.holds(Role.EDITOR),
        "publish": actor.holds(Role.ADMINISTRATOR),
        "manage": actor.holds(Role.ADMINISTRATOR) and actor.has("management"),
    }
    return {"actor": actor, "may": may}


def _refused(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    if is_htmx(request):
        response = HttpResponse(status=refusal.status, headers={"HX-Reswap": "none"})
        return with_toast(response, refusal.detail, "bad")
    return refusal_page(request, refusal.status, refusal.detail)
