from datetime import datetime
from typing import Literal

from tenants.policy import Capability, Policy
from tenants.schemas import Moment, Money, Name, Out, Schema, omitted


class KeyIn(Schema):
    name: Name
    capabilities: list[Capability]
    policy: Policy | None = None
    monthly_cost_cap_eur: Money | None = None
    expires_at: Moment | None = None


class KeyPatch(KeyIn):
    name: Name = omitted()
    capabilities: list[Capability] = omitted()
    disabled: bool = omitted()


class KeyOut(Out):
    id: str
    object: Literal["key"] = "key"
    name: str
    capabilities: list[Capability]
    policy: Policy
    monthly_cost_cap_eur: Money | None
    expires_at: datetime | None
    disabled: bool
    created_by: str
    created_at: datetime


class NewKeyOut(KeyOut):
    secret: str
