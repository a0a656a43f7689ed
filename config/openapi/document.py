"""The OpenAPI document. It takes a moment to build, so that happens on first use."""

from functools import cache
from typing import Any

from django.urls import get_resolver
from drf_spectacular.generators import SchemaGenerator
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from config.openapi.operations import EndpointSchema, Uses
from tenants.schemas import Json

COMPONENTS = "#/components/schemas/"


class _Schemas(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


class _Generator(SchemaGenerator):
    def __init__(self) -> None:
        """Only the routes for keys: their twins are the same views, and are described once."""
        super().__init__(patterns=get_resolver().namespace_dict["api"][1].url_patterns)
        self.uses: Uses = []

    def create_view(self, callback: Any, method: str, request: Any = None) -> Any:
        view = super().create_view(callback, method, request)
        self._set_schema_to_view(view, EndpointSchema(self.uses))
        return view

    def parse(self, input_request: Any, public: bool) -> Json:
        paths = super().parse(input_request, public)
        references, definitions = models_json_schema(
            list(dict.fromkeys((model, mode) for model, mode, _ in self.uses)),
            ref_template=COMPONENTS + "{model}",
            schema_generator=_Schemas,
        )
        for model, mode, schema in self.uses:
            schema.update(references[model, mode])
        self.components = definitions["$defs"]
        return paths


@cache
def document() -> Json:
    generator = _Generator()
    built = generator.get_schema(public=True)
    built["components"]["schemas"] = generator.components
    return built


def operations() -> list[tuple[str, str, Json]]:
    """Each as (method, path, operation)."""
    paths = document()["paths"]
    return [(method.upper(), path, operation) for path in paths for method, operation in paths[path].items()]


def resolved(schema: Json) -> Json:
    return (
        document()["components"]["schemas"][schema["$ref"].removeprefix(COMPONENTS)]
        if "$ref" in schema
        else schema
    )
