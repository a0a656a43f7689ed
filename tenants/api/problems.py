"""Every refusal of the API as an RFC 9457 problem document."""

import logging
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from pydantic_core import to_json
from rest_framework import exceptions

from tenants import errors
from tenants.background import DATABASE_DOWN
from tenants.form_limits import limit_passed
from tenants.schemas import Json

logger = logging.getLogger(__name__)


def problem(refusal: errors.Refusal) -> HttpResponse:
    body: Json = {
        "status": refusal.status,
        "title": refusal.title,
        "detail": refusal.detail,
        "code": refusal.code,
    }
    if isinstance(refusal, errors.Invalid):
        body["errors"] = [{"field": field, "message": message} for field, message in refusal.errors]
    response = HttpResponse(to_json(body), "application/problem+json", refusal.status)
    if refusal.status == 401:
        response["WWW-Authenticate"] = "Bearer"
    return response


def as_refusal(error: Exception) -> errors.Refusal:
    match error:
        case errors.Refusal():
            return error
        case exceptions.PermissionDenied():
            return errors.Forbidden(str(error.detail))
        case exceptions.Throttled():
            return errors.LimitReached(
                f"The limit is {settings.RATE_LIMIT:,} requests a minute. {error.detail}"
            )
        case _ if passed := limit_passed(error):
            return passed
        case exceptions.APIException():
            return _other(error.status_code, error.default_code, str(error.detail))
    logger.error("A request failed", exc_info=error)
    if isinstance(error, DATABASE_DOWN):
        return _other(503, "unavailable", "The database is not available. Try again shortly.")
    return _other(500, "internal_error", "Something went wrong on our side; the log has the cause.")


def exception_handler(error: Exception, context: Any) -> HttpResponse:
    response = problem(as_refusal(error))
    if wait := getattr(error, "wait", None):
        response["Retry-After"] = str(wait)
    return response


@csrf_exempt
def unknown_route(request: HttpRequest) -> HttpResponse:
    return problem(
        errors.NotFound("There is no such route. Routes live under /api/v1, without a trailing slash.")
    )


def _other(status: int, code: str, detail: str) -> errors.Refusal:
    refusal = errors.Refusal(detail)
    refusal.status, refusal.code, refusal.title = status, code, HTTPStatus(status).phrase
    return refusal
