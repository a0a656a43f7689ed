"""The pages for what went wrong."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from tenants.form_limits import limit_passed

TITLES = {
    403: gettext_lazy("Not allowed"),
    404: gettext_lazy("Not found"),
    413: gettext_lazy("Too large"),
    429: gettext_lazy("Limit reached"),
    502: gettext_lazy("No answer"),
}


def refusal_page(request: HttpRequest, status: int, detail: str) -> HttpResponse:
    back = request.headers.get("Referer")
    context = {
        "title": TITLES.get(status, _("That could not be done")),
        "detail": detail,
        "back": back if url_has_allowed_host_and_scheme(back, request.get_host()) else None,
    }
    return render(request, "refusal.html", context, status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if passed := limit_passed(exception):
        return refusal_page(request, passed.status, passed.detail)
    return refusal_page(request, 400, _("The request could not be read."))


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal_page(request, 403, _("Your account may not open this page."))


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    if request.headers.get("Cookie") == "":  # The web server empties a header that is not ASCII.
        detail = _(
            "Another application at this address has set a cookie with characters outside ASCII, which hides "
            "all cookies from Trialcore. Delete this site's cookies in your browser, or use a private window."
        )
        return refusal_page(request, 403, detail)
    detail = _(
        "The form could not be verified. Go back, reload the page and send it again. "
        "Behind a proxy, set CORE_PUBLIC_URL to the address that the browser shows."
    )
    return refusal_page(request, 403, detail)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal_page(request, 404, _("There is no page at this address."))


def too_many(request: HttpRequest) -> HttpResponse:
    return refusal_page(request, 429, _("There were too many attempts. Wait a few minutes and try again."))


def broken(request: HttpRequest) -> HttpResponse:
    """Rendered without the request, since the database may be what failed."""
    context = {
        "title": _("Something went wrong"),
        "detail": _("The fault is ours. The server's log has the cause."),
    }
    return HttpResponse(render_to_string("refusal.html", context), status=500)
