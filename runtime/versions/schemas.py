from datetime import datetime
from typing import Any, Literal

from pydantic import Field, model_validator

from runtime.versions.models import Version, Versioned
from tenants.api.paging import Paging
from tenants.schemas import Out, Ref, Schema


class NameFilter(Paging):
    name: str | None = None


class PublishIn(Schema):
    prefer: Literal["draft", "published"] | None = Field(None, description="Which side settles a conflict.")


class LinkIn(Schema):
    organisation_id: Ref


class VersionedOut(Out):
    """Read from an object, or from the version that a write made, whose content it then shows."""

    id: str
    name: str
    version: int | None = Field(description="The latest published version.")
    draft_version: int | None = Field(description="Set when the content shown is that of a draft.")
    linked_from: str | None
    created_at: datetime

    @model_validator(mode="before")
    @classmethod
    def _flatten(cls, source: Any) -> Any:
        row, shown = (source, source.shown) if isinstance(source, Versioned) else (source.parent, source)
        own = {name: getattr(row, name) for name in ("id", "version", "created_at", *row.row_fields)}
        draft = shown.number if shown.is_draft else None
        return shown.content | own | {"draft_version": draft, "linked_from": row.source_id}


class VersionOut(Out):
    id: str = Field(description="The object's id and the version's number, as `<id>@<number>`.")
    version: int
    status: Literal["draft", "published"]
    base_version: int | None
    created_by: str
    created_at: datetime
    published_at: datetime | None

    @model_validator(mode="before")
    @classmethod
    def _flatten(cls, version: Version) -> Any:
        own = {
            name: getattr(version, name) for name in ("status", "created_by", "created_at", "published_at")
        }
        numbers = {"version": version.number, "base_version": version.base}
        return version.content | own | numbers | {"id": f"{version.parent_id}@{version.number}"}
