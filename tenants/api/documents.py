"""Reading and writing the JSON of requests and answers."""

from codecs import BOM_UTF8
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from pydantic_core import from_json, to_json
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.renderers import BaseRenderer

from tenants.errors import Malformed, TooLarge
from tenants.json_limits import need_few_values, why_unreadable

View = Callable[[HttpRequest], HttpResponse]


class JsonRenderer(BaseRenderer):
    media_type, format, charset = "application/json", "json", None

    def render(self, data: Any, accepted_media_type: Any = None, renderer_context: Any = None) -> bytes:
        return b"" if data is None else to_json(data, inf_nan_mode="strings")


class AlwaysJson(DefaultContentNegotiation):
    def select_renderer(self, request: Any, renderers: Any, format_suffix: Any = None) -> tuple[Any, str]:
        return renderers[0], renderers[0].media_type


def chunked_bodies(get_response: View) -> View:
    """Middleware. Django takes a body without Content-Length to be empty; the server ends it for us."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.headers.get("Transfer-Encoding") == "chunked" and request.path.startswith("/api/v1/"):
            request._stream = request.META["wsgi.input"]
        return get_response(request)

    return middleware


def body_read(request: HttpRequest, limit: int | None = None) -> bytes:
    limit = limit or settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    declared = request.headers.get("Content-Length", "")
    if (declared.isdecimal() and int(declared) > limit) or len(body := request.read(limit + 1)) > limit:
        raise TooLarge(f"The body is larger than {limit / 2**20:g} MiB.")
    return body


def json_read(body: bytes) -> Any:
    """No body is an empty object. NaN is let through, for validation to refuse by its field."""
    need_few_values(body)
    body = body.removeprefix(BOM_UTF8)
    try:
        return from_json(body) if body.strip() else {}
    except ValueError as error:
        raise Malformed(f"The body is not JSON: {why_unreadable(error)}.") from None
