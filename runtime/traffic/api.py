from collections.abc import Iterator

from django.http import HttpResponse
from rest_framework.decorators import action
from rest_framework.exceptions import UnsupportedMediaType
from rest_framework.request import Request

from runtime.traffic import otlp
from runtime.traffic.imports import conversations_import
from runtime.traffic.schemas import ImportReport
from runtime.traffic.streams import chunks_read
from runtime.traffic.traces import spans_store
from tenants.api.media import media
from tenants.api.problems import as_refusal
from tenants.api.views import ApiViewSet, endpoint
from tenants.errors import Malformed


class ConversationApi(ApiViewSet):
    capability = ("ingest",)

    @action(["post"], detail=False, url_path="import", url_name="import")
    @endpoint(returns=ImportReport)
    @media(takes=("application/x-ndjson",))
    def load(self) -> ImportReport:
        """Import conversations as JSON Lines, one a line. A bad line does not cost the good ones."""
        if self.request.content_type.startswith("multipart/"):
            raise Malformed("Send the file itself as the body, not a form: with curl, --data-binary @file.")
        return conversations_import(self.actor, _chunks(self.request))


class OtlpApi(ApiViewSet):
    capability = ("ingest",)

    @action(["post"], detail=False)
    @endpoint()
    @media(takes=(otlp.PROTOBUF, otlp.JSON), gives=(otlp.PROTOBUF, otlp.JSON))
    def traces(self) -> HttpResponse:
        """Receive OpenTelemetry spans over OTLP/HTTP. 200 means stored; errors are a google.rpc.Status."""
        if self.request._request.content_type != self.wire_type:
            raise UnsupportedMediaType("", f"Send {otlp.PROTOBUF} or {otlp.JSON}.")
        export = otlp.export_read(otlp.body_join(_chunks(self.request)), self.wire_type)
        spans_store(self.actor, export)
        return HttpResponse(otlp.success_write(export, self.wire_type), self.wire_type)

    @property
    def wire_type(self) -> str:
        return otlp.PROTOBUF if self.request._request.content_type == otlp.PROTOBUF else otlp.JSON

    def handle_exception(self, exc: Exception) -> HttpResponse:  # type: ignore[override]
        """Exporters drop a batch after a 500 and send it again after a 503."""
        refusal = as_refusal(exc)
        status = 503 if refusal.status == 500 else refusal.status
        response = HttpResponse(otlp.status_write(refusal.detail, self.wire_type), self.wire_type, status)
        if wait := getattr(exc, "wait", None):
            response["Retry-After"] = str(wait)
        return response


def _chunks(request: Request) -> Iterator[bytes]:
    encoding = request.headers.get("Content-Encoding", "identity").lower()
    if encoding not in ("gzip", "identity"):
        raise UnsupportedMediaType("", "The only Content-Encoding that is read is gzip.")
    return chunks_read(request._request.read, zipped=encoding == "gzip")
