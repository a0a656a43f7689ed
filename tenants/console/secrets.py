"""Secrets and secret links, which are shown in the answer that makes them and never again."""

from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers


def shown_once(
    request: HttpRequest, secret: str, template: str = "components/secret_page.html", **context: object
) -> HttpResponse:
    response = render(request, template, {"secret": secret, **context}, status=201)
    add_never_cache_headers(response)
    return response


def shared_url(request: HttpRequest, path: str) -> str:
    """An address for someone else: the public one if there is one, else the one that is in use."""
    unset = urlsplit(settings.PUBLIC_URL).hostname == "127.0.0.1"
    return request.build_absolute_uri(path) if unset else settings.PUBLIC_URL + path
