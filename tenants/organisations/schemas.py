from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from tenants.policy import Capability, Policy
from tenants.schemas import Money, Name, Out, Schema, omitted
from tenants.subjects.rules import SubjectRule


class ChildPatch(Schema):
    name: Name = omitted()
    capabilities: list[Capability] = omitted()
    policy: Policy | None = None
    monthly_cost_cap_eur: Money | None = None


class ChildIn(ChildPatch):
    """Without `capabilities`, the ceiling is the caller's own."""

    name: Name


class OrganisationPatch(ChildPatch):
    tracing_enabled: bool = omitted()
    retention_days: Annotated[int, Field(ge=1, le=36_500)] | None = None
    analysis_model: Name | None = None
    assist_model: Name | None = None
    subject_rules: Annotated[list[SubjectRule], Field(max_length=1000)] = []
    key_management_reserved: bool = omitted()


class OrganisationOut(Out):
    id: str
    object: Literal["organisation"] = "organisation"
    name: str
    parent: str | None = Field(validation_alias="parent_id")
    capabilities: list[Capability]
    policy: Policy
    monthly_cost_cap_eur: Money | None
    tracing_enabled: bool
    retention_days: int | None
    analysis_model: str | None
    assist_model: str | None
    subject_rules: list[SubjectRule]
    key_management_reserved: bool
    created_at: datetime
