"""Django's WSGI handler, with a measurement and a log line for every request."""

import logging
import threading
import time
import weakref

from django.core.exceptions import DisallowedHost
from django.core.handlers.wsgi import WSGIHandler
from django.db import connections
from django.http import HttpRequest, HttpResponseBadRequest, HttpResponseBase

from config.operations.health import healthz
from config.operations.metrics import REQUEST_SECONDS

logger = logging.getLogger(__name__)

METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}


class Handler(WSGIHandler):
    def __init__(self) -> None:
        super().__init__()
        self._thread = threading.local()

    def get_response(self, request: HttpRequest) -> HttpResponseBase:
        self._close_connection_with_thread()
        # A load balancer probes by address and over plain HTTP, which the middleware would turn away.
        if request.path == "/healthz":
            return healthz(request)
        started = time.perf_counter()
        response = _refuse_unknown_host(request) or super().get_response(request)
        _record(request, response.status_code, time.perf_counter() - started)
        return response

    def _close_connection_with_thread(self) -> None:
        # Django keeps a connection for each thread, and it would outlive a thread that ends when idle.
        if not hasattr(self._thread, "life"):
            self._thread.life = threading.Event()
            weakref.finalize(self._thread.life, connections["default"].close).atexit = False


def _refuse_unknown_host(request: HttpRequest) -> HttpResponseBase | None:
    try:
        request.get_host()
    except DisallowedHost:
        message = "Trialcore does not answer to this host name. Set CORE_PUBLIC_URL or CORE_ALLOWED_HOSTS.\n"
        return HttpResponseBadRequest(message, content_type="text/plain")
    return None


def _record(request: HttpRequest, status: int, seconds: float) -> None:
    # The route's pattern, because a path or a query can hold a person's id or a search text.
    route = request.resolver_match.route if request.resolver_match else "other"
    method = request.method if request.method in METHODS else "other"
    REQUEST_SECONDS.labels(method, route, status).observe(seconds)
    fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 1)}
    logger.log(logging.ERROR if status == 500 else logging.INFO, "request", extra={"fields": fields})
