from typing import Literal

from pydantic import Field

from runtime.tools.schemas import ObjectSchema
from runtime.versions.schemas import VersionedOut, VersionOut
from tenants.schemas import Json, LongText, Name, Out, Schema, omitted


class PromptContent(Schema):
    template: LongText = omitted()
    variables: ObjectSchema | None = Field(
        None, description="A JSON Schema object: type, enum, default, required."
    )


class PromptPatch(PromptContent):
    name: Name = omitted()


class PromptIn(PromptContent):
    name: Name
    template: LongText


class _Shown(Out):
    template: str
    variables: Json | None


class PromptOut(_Shown, VersionedOut):
    object: Literal["prompt"] = "prompt"


class PromptVersionOut(_Shown, VersionOut):
    object: Literal["prompt_version"] = "prompt_version"
