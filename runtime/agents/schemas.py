from typing import Literal, Self

from django.utils.translation import gettext as _
from pydantic import Field, model_validator

from runtime.external.schemas import Endpoint, EndpointIn
from runtime.patterns import ForbiddenPattern
from runtime.versions.schemas import VersionedOut, VersionOut
from tenants.schemas import Description, LongText, Name, Number, Out, Ref, Schema, field_error, omitted


class Pin(Schema):
    id: Ref
    version: Number | None = Field(None, description="Without it, the latest published version is pinned.")


class AgentContent(Schema):
    purpose: Description | None = None
    model: Name | None = None
    endpoint: EndpointIn | None = Field(
        None, description="For an agent that runs elsewhere, in place of `model`."
    )
    instructions: LongText | None = None
    prompt: Pin | None = None
    tools: list[Name] = Field([], max_length=1000)
    skills: list[Pin] = Field([], max_length=200)
    memory_store: Ref | None = None
    live_checks: list[ForbiddenPattern] = Field([], max_length=16)
    tool_search: bool = False


class AgentPatch(AgentContent):
    name: Name = omitted()


class AgentIn(AgentContent):
    name: Name

    @model_validator(mode="after")
    def _can_answer(self) -> Self:
        if not self.model and not self.endpoint:
            raise field_error(_("An agent needs a model, or an endpoint"), "model")
        return self


class _Shown(Out):
    purpose: str | None
    model: str | None
    endpoint: Endpoint | None
    instructions: str | None
    prompt: Pin | None
    tools: list[str]
    skills: list[Pin]
    memory_store: str | None
    live_checks: list[ForbiddenPattern]
    tool_search: bool


class AgentOut(_Shown, VersionedOut):
    object: Literal["agent"] = "agent"


class AgentVersionOut(_Shown, VersionOut):
    object: Literal["agent_version"] = "agent_version"
