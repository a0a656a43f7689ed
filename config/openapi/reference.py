"""The OpenAPI document arranged for reading."""

import json
from itertools import groupby

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from config.openapi.document import COMPONENTS, document, operations, resolved
from tenants.schemas import Json

_FIRST = ("evaluations", "runs", "schedules", "improvements", "agents")


def reference() -> Json:
    def rank(route: Json) -> tuple[int, str]:
        return (_FIRST.index(route["tag"]) if route["tag"] in _FIRST else len(_FIRST), route["tag"])

    routes = sorted((_route(*operation) for operation in operations()), key=rank)
    schemas = document()["components"]["schemas"]
    return {
        "groups": [(tag, list(group)) for tag, group in groupby(routes, lambda route: route["tag"])],
        "schemas": [
            {
                "name": name,
                "description": schema.get("description"),
                "type": _type(schema),
                "fields": _fields(schema),
            }
            for name, schema in schemas.items()
        ],
    }


def _route(method: str, path: str, operation: Json) -> Json:
    (status, answer), *refusals = operation["responses"].items()
    content = operation.get("requestBody", {}).get("content", {})
    parameters = [
        _field(item["name"], item["schema"] | item, item.get("required", False)) | {"place": item["in"]}
        for item in operation.get("parameters", [])
    ]
    body = _fields(resolved(content.get("application/json", {}).get("schema", {})))
    return operation | {
        "method": method,
        "path": path,
        "tag": operation["tags"][0],
        "capabilities": operation.get("x-capabilities", []),
        "fields": parameters + [field | {"place": "body"} for field in body],
        "takes": [name for name in content if not body],
        "status": status,
        "gives": [(name, _type(item["schema"])) for name, item in answer.get("content", {}).items()],
        "refusals": [code for code, _answer in refusals],
    }


def _fields(schema: Json) -> list[Json]:
    required = schema.get("required", ())
    return [_field(name, field, name in required) for name, field in schema.get("properties", {}).items()]


def _field(name: str, schema: Json, required: bool) -> Json:
    return {
        "name": name,
        "type": _type(schema),
        "required": required,
        "description": schema.get("description", ""),
        "rules": [rule for option in [schema, *schema.get("anyOf", [])] for rule in _rules(option)],
    }


def _rules(schema: Json) -> list[str]:
    labels = {
        "default": _("default %s"),
        "minimum": "≥ %s",
        "exclusiveMinimum": "> %s",
        "maximum": "≤ %s",
        "maxLength": _("at most %s characters"),
        "maxItems": _("at most %s items"),
        "maxProperties": _("at most %s items"),
        "pattern": _("matches %s"),
    }
    return [label % json.dumps(schema[key]) for key, label in labels.items() if schema.get(key) is not None]


def _type(schema: Json) -> SafeString:
    if "$ref" in schema:
        return format_html('<a href="#schema-{0}">{0}</a>', schema["$ref"].removeprefix(COMPONENTS))
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return format_html_join(" | ", "{}", ([_type(option)] for option in options))
    if values := schema.get("enum") or ([schema["const"]] if "const" in schema else []):
        return format_html_join(" | ", "{}", ([json.dumps(value)] for value in values))
    if "items" in schema:
        return format_html("[{}]", _type(schema["items"]))
    if "next_cursor" in schema.get("properties", ()):
        return format_html("{{data: {}, next_cursor}}", _type(schema["properties"]["data"]))
    if isinstance(members := schema.get("additionalProperties"), dict):
        return format_html("{{…: {}}}", _type(members))
    kind = schema.get("format") or schema.get("type", "any")
    return format_html("{}", kind if isinstance(kind, str) else " | ".join(kind))
