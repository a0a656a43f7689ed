from datetime import datetime
from typing import Annotated, Literal

from pydantic import StringConstraints

from tenants.api.paging import Paging
from tenants.schemas import Name, Out, Ref, Schema, omitted

Kind = Literal["fact", "episode"]
MemoryText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)]


class StoreIn(Schema):
    name: Name


class StoreOut(Out):
    id: str
    object: Literal["memory_store"] = "memory_store"
    name: str
    created_at: datetime


class MemoryIn(Schema):
    store_id: Ref
    kind: Kind = "fact"
    text: MemoryText
    subject_id: Ref | None = None


class MemoryPatch(Schema):
    kind: Kind = omitted()
    text: MemoryText = omitted()


class MemoryFilter(Paging):
    store_id: str | None = None
    kind: Kind | None = None
    subject_id: str | None = None


class MemoryOut(Out):
    id: str
    object: Literal["memory"] = "memory"
    store_id: str
    kind: Kind
    text: str
    subject_id: str | None
    created_at: datetime
