from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from tenants.outbound import ApiKey, Url
from tenants.schemas import Json, Money, Name, Out, Schema, omitted

Provider = Literal["openai", "openai_responses", "anthropic", "router"]


class ModelPatch(Schema):
    provider: Provider = omitted()
    base_url: Url | None = Field(None, description="Without it, the provider's own.")
    api_key: ApiKey | None = Field(None, description="Stored encrypted, and never shown again.")
    upstream_model: Name | None = Field(None, description="The provider's name for it, if that differs.")
    parameters: Json = Field({}, description="Sent to the provider as given.")
    input_price_eur: Money | None = Field(None, description="Per million tokens.")
    cached_input_price_eur: Money | None = None
    output_price_eur: Money | None = None
    max_concurrency: Annotated[int, Field(ge=1, le=1000)] = 32
    models: list[Name] = Field([], max_length=16, description="For a router: the models to try, in order.")


class ModelIn(ModelPatch):
    name: Name
    provider: Provider


class ModelOut(Out):
    id: str
    object: Literal["model"] = "model"
    name: str
    provider: Provider
    base_url: str | None = Field(validation_alias="shown_url")
    has_api_key: bool
    upstream_model: str | None
    parameters: Json
    input_price_eur: Money | None
    cached_input_price_eur: Money | None
    output_price_eur: Money | None
    max_concurrency: int
    models: list[str] = Field(validation_alias="routes_to")
    from_deployment: bool = Field(description="Set in the server's environment, and read-only here.")
    created_at: datetime
