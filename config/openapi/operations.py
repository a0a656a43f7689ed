"""One route as an OpenAPI operation, from what its handler declares."""

import inspect
import re
from http import HTTPStatus
from typing import Any, Literal, cast

from drf_spectacular.openapi import AutoSchema
from pydantic import BaseModel

from runtime.versions.api import if_match
from tenants.api import idempotency
from tenants.api.media import media
from tenants.api.views import ApiViewSet, endpoint
from tenants.schemas import Json, Out
from tenants.subjects import rules

Mode = Literal["validation", "serialization"]
# Each use of a model leaves an empty schema here. They are filled together, so that names are unique.
Uses = list[tuple[type[BaseModel], Mode, Json]]

_VERBS = {
    "list": "list",
    "create": "create",
    "retrieve": "read",
    "partial_update": "update",
    "update": "replace",
    "destroy": "delete",
}
_HEADERS = {
    rules.HEADER: 'The person that the request works for: {"id": …, "attributes": {…}}.',
    idempotency.HEADER: "Sending the same key again returns the first answer.",
    "If-Match": "The version that the change is based on. If there is a newer one, the answer is 409.",
}


class FieldError(Out):
    field: str
    message: str


class Problem(Out):
    """An RFC 9457 problem document."""

    status: int
    title: str
    detail: str
    code: str


class InvalidProblem(Problem):
    """A problem document that names each wrong field by its dotted path."""

    errors: list[FieldError]


class EndpointSchema(AutoSchema):
    def __init__(self, uses: Uses) -> None:
        super().__init__()
        self.uses = uses

    @property
    def viewset(self) -> ApiViewSet:
        return cast(ApiViewSet, self.view)

    def get_operation(self, path: str, path_regex: str, path_prefix: str, method: str, registry: Any) -> Json:
        handler = getattr(self.viewset, self.viewset.action)
        declared, other = handler.endpoint, getattr(handler, "media", media())
        summary, _, description = (inspect.getdoc(handler) or "").partition("\n\n")
        words = [part.replace("-", "_") for part in path.split("/") if part and "{" not in part]
        verb = _VERBS.get(self.viewset.action)
        operation: Json = {
            "operationId": "_".join([*words, verb] if verb else words),
            "summary": " ".join(summary.split()),
            "description": description,
            "tags": [path.split("/")[1]],
            "security": [{"key": []}],
            "x-capabilities": [*self.viewset.capability, *declared.also],
            "parameters": [
                *_path_parameters(path_regex),
                *_query_parameters(declared),
                *self._headers(handler),
            ],
            "requestBody": self._body(declared, other),
            "responses": self._success(declared, other) | self._refusals(declared, other, path, method),
        }
        return {name: value for name, value in operation.items() if value}

    def _use(self, model: type[BaseModel], mode: Mode) -> Json:
        schema: Json = {}
        self.uses.append((model, mode, schema))
        return schema

    def _headers(self, handler: Any) -> list[Json]:
        applies = {
            rules.HEADER: self.viewset.for_people,
            idempotency.HEADER: handler.endpoint.idempotent,
            "If-Match": if_match.__name__ in inspect.unwrap(handler).__code__.co_names,
        }
        return [
            {"name": name, "in": "header", "description": text, "schema": {"type": "string"}}
            for name, text in _HEADERS.items()
            if applies[name]
        ]

    def _body(self, declared: endpoint, other: media) -> Json | None:
        if not declared.body:
            return {"required": True, "content": _raw(other.takes)} if other.takes else None
        required = any(field.is_required() for field in declared.body.model_fields.values())
        content = {"application/json": {"schema": self._use(declared.body, "validation")}}
        return {"required": required, "content": content}

    def _success(self, declared: endpoint, other: media) -> Json:
        content = _raw(other.gives)
        if model := declared.lists or declared.returns:
            schema = self._use(model, "serialization")
            if other.or_returns:
                schema = {"anyOf": [schema, self._use(other.or_returns, "serialization")]}
            content["application/json"] = {"schema": _list_of(schema) if declared.lists else schema}
        answer = {"description": HTTPStatus(declared.status).phrase}
        return {str(declared.status): answer | ({"content": content} if content else {})}

    def _refusals(self, declared: endpoint, other: media, path: str, method: str) -> Json:
        has_body, writes = bool(declared.body or other.takes), method != "GET"
        possible = {400: has_body, 404: writes or "{" in path, 409: writes or "{" in path, 413: has_body}
        possible |= {
            415: bool(other.takes),
            502: method == "POST",
            401: True,
            403: True,
            422: True,
            429: True,
            503: True,
        }
        return {str(status): self._refusal(status, other) for status in sorted(possible) if possible[status]}

    def _refusal(self, status: int, other: media) -> Json:
        # A route of another protocol, such as OTLP, refuses as that protocol says.
        if type(self.viewset).handle_exception is not ApiViewSet.handle_exception:
            return {"description": HTTPStatus(status).phrase, "content": _raw(other.gives)}
        schema = self._use(InvalidProblem if status == 422 else Problem, "serialization")
        return {
            "description": HTTPStatus(status).phrase,
            "content": {"application/problem+json": {"schema": schema}},
        }


def _raw(media_types: tuple[str, ...]) -> Json:
    text = {"type": "string", "format": "binary"}
    parsed = ("application/json", "application/yaml")
    return {name: {"schema": {"type": "object"} if name in parsed else text} for name in media_types}


def _list_of(item: Json) -> Json:
    properties = {
        "object": {"type": "string", "const": "list"},
        "data": {"type": "array", "items": item},
        "next_cursor": {"type": ["string", "null"]},
    }
    return {"type": "object", "properties": properties, "required": list(properties)}


def _path_parameters(route: str) -> list[Json]:
    schemas = {"int": {"type": "integer", "minimum": 0}}
    return [
        {"name": name, "in": "path", "required": True, "schema": schemas.get(kind, {"type": "string"})}
        for kind, name in re.findall(r"<(?:(\w+):)?(\w+)>", route)
    ]


def _query_parameters(declared: endpoint) -> list[Json]:
    schema = declared.parameters.model_json_schema()
    return [
        {
            "name": name,
            "in": "query",
            "required": name in schema.get("required", ()),
            "schema": _present(field, schema),
        }
        for name, field in schema["properties"].items()
    ]


def _present(field: Json, root: Json) -> Json:
    """A query string has no null: a parameter is left out instead."""
    options = [option for option in field.get("anyOf", [{}]) if option != {"type": "null"}]
    merged = {
        name: value for name, value in field.items() if name not in ("anyOf", "title") and value is not None
    }
    merged |= options[0] if len(options) == 1 else {"anyOf": options}
    return root["$defs"][merged.pop("$ref").rpartition("/")[2]] | merged if "$ref" in merged else merged
