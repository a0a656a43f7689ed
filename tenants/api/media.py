"""For the few routes that take or give something other than JSON."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from tenants.schemas import Out

Handler = TypeVar("Handler", bound=Callable[..., Any])


@dataclass(frozen=True)
class media:
    """Declares, for the OpenAPI schema, the media types of a handler's own request or response body."""

    takes: tuple[str, ...] = ()
    gives: tuple[str, ...] = ()
    or_returns: type[Out] | None = None  # A second shape that the JSON answer can have.

    def __call__(self, handler: Handler) -> Handler:
        handler.media = self  # type: ignore[attr-defined]
        return handler


def download(content: bytes, media_type: str, name: str, extension: str) -> HttpResponse:
    disposition = content_disposition_header(True, f"{slugify(name) or 'export'}.{extension}")
    return HttpResponse(content, media_type, headers={"Content-Disposition": disposition})
