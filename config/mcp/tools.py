"""Operations of the OpenAPI document as tools, which dispatch to the routes' own views."""

import io
import json
import re
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import urlencode

from django.core.handlers.wsgi import WSGIRequest
from django.http import HttpRequest, HttpResponse
from django.urls import Resolver404, resolve

from config.openapi.document import COMPONENTS, operations, resolved
from tenants.actors import Actor
from tenants.api.problems import problem
from tenants.errors import Invalid, NotFound, Refusal
from tenants.schemas import Json
from tenants.subjects import rules

CAPABILITIES = {"evaluations", "schedules", "improvements"}
# No key can do these: it sees no drafts, and a judge is only measured against people.
_FOR_OPERATORS = (
    "evaluations_versions_publish",
    "evaluations_versions_delete",
    "evaluations_runs_reviews_create",
)


@dataclass(frozen=True)
class Tool:
    method: str
    path: str
    operation: Json

    @property
    def needs(self) -> set[str]:
        return set(self.operation.get("x-capabilities", ()))

    @property
    def parameters(self) -> Json:
        """By argument name. The person is named on the MCP request, never by the model that calls."""
        given = (item for item in self.operation.get("parameters", []) if item["name"] != rules.HEADER)
        return {item["name"].lower().replace("-", "_"): item for item in given}

    def declaration(self) -> Json:
        text = f"{self.operation.get('summary', '')} {self.operation.get('description', '')}".strip()
        return {
            "name": self.operation["operationId"],
            "description": f"{text} ({self.method} {self.path})",
            "inputSchema": self._input_schema(),
            "annotations": {"readOnlyHint": self.method == "GET", "destructiveHint": self.method != "GET"},
        }

    def _input_schema(self) -> Json:
        content = self.operation.get("requestBody", {}).get("content", {})
        body = resolved(content.get("application/json", {}).get("schema", {}))
        own = {name: item["schema"] for name, item in self.parameters.items()}
        required = [name for name, item in self.parameters.items() if item.get("required")]
        schema = {
            "type": "object",
            "properties": own | body.get("properties", {}) | own,
            "required": list(dict.fromkeys(required + body.get("required", []))),
            "additionalProperties": False,
        }
        return _self_contained(schema)

    def call(self, origin: HttpRequest, arguments: Json) -> HttpResponse:
        """The view authenticates, authorises and validates, as it does for any other request."""
        try:
            request = self._request(origin, arguments)
            match = request.resolver_match = resolve(request.path_info)
        except Refusal as refusal:
            return problem(refusal)
        except Resolver404:
            return problem(NotFound("There is no such object."))
        response = match.func(request, **match.kwargs)
        return response.render() if hasattr(response, "render") else response

    def _request(self, origin: HttpRequest, arguments: Json) -> HttpRequest:
        body = {name: value for name, value in arguments.items() if name not in self.parameters}
        if body and "requestBody" not in self.operation:
            raise Invalid(next(iter(body)), "Unknown field")
        data = json.dumps(body).encode()
        kept = {name: value for name, value in origin.META.items() if name not in _PER_CALL}
        headers = {f"HTTP_{name.upper()}": value for name, value in self._given("header", arguments).items()}
        return WSGIRequest(
            kept
            | headers
            | {
                "REQUEST_METHOD": self.method,
                "PATH_INFO": "/api/v1" + self._filled_path(self._given("path", arguments)),
                "QUERY_STRING": urlencode(self._given("query", arguments)),
                "CONTENT_TYPE": "application/json",
                "CONTENT_LENGTH": str(len(data)),
                "wsgi.input": io.BytesIO(data),
            }
        )

    def _given(self, place: str, arguments: Json) -> dict[str, str]:
        names = (name for name, item in self.parameters.items() if item["in"] == place)
        values = {name: arguments[name] for name in names if arguments.get(name) is not None}
        return {
            name: value if isinstance(value, str) else json.dumps(value) for name, value in values.items()
        }

    def _filled_path(self, values: dict[str, str]) -> str:
        for name in re.findall(r"\{(\w+)\}", self.path):
            if not re.fullmatch(r"[0-9]+|[a-z]+_[A-Za-z0-9]+", values.get(name, "")):
                raise Invalid(name, "Input should be an id" if name in values else "Field required")
        return self.path.format(**values)


_PER_CALL = ("HTTP_IDEMPOTENCY_KEY", "HTTP_IF_MATCH", "HTTP_CONTENT_LENGTH", "HTTP_TRANSFER_ENCODING")


def _self_contained(schema: Json) -> Json:
    """With the components that it refers to under `$defs`."""
    definitions: Json = {}
    pending: list[Any] = [schema]
    while pending:
        for name in re.findall(rf'"{COMPONENTS}([^"]+)"', json.dumps(pending.pop())):
            if name not in definitions:
                definitions[name] = resolved({"$ref": COMPONENTS + name})
                pending.append(definitions[name])
    whole = schema | ({"$defs": definitions} if definitions else {})
    return json.loads(json.dumps(whole).replace(COMPONENTS, "#/$defs/"))


@cache
def all_tools() -> dict[str, Tool]:
    tools = {entry[2]["operationId"]: Tool(*entry) for entry in operations()}
    return {
        name: tool for name, tool in tools.items() if CAPABILITIES & tool.needs and name not in _FOR_OPERATORS
    }


def tools_for(actor: Actor) -> list[Tool]:
    return [tool for tool in all_tools().values() if actor.has(*tool.needs)]
