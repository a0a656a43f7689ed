"""What keys and organisations have in common: capabilities, a policy and a cap."""

from typing import Any

from tenants.schemas import Json, Schema


def columns_of(data: Schema) -> Json:
    columns = data.given()
    if "policy" in columns:
        columns["policy"] = columns["policy"] or {}
    if "capabilities" in columns:
        columns["capabilities"] = list(dict.fromkeys(columns["capabilities"]))
    return columns


def beyond(value: Any, limit: Any) -> bool:
    """None is no limit."""
    return limit is not None and (value is None or value > limit)
