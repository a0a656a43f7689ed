"""A span as it was sent, in whichever encoding, and the limits on an export of them."""

import json
import math
from dataclasses import dataclass, field

from runtime.placeholders import as_text
from tenants.columns import without_nul
from tenants.errors import TooLarge
from tenants.schemas import Json

MAX_SPANS, MAX_VALUES = 100_000, 5_000_000
MAX_NANOSECONDS = 2**63 - 1
STATUS_ERROR = (2, "STATUS_CODE_ERROR")

AGENT_KEY, SERVICE_KEY = "gen_ai.agent.name", "service.name"
THREAD_KEYS = ("gen_ai.conversation.id", "session.id")
SUBJECT_KEYS = ("user.id", "enduser.id")
MAX_NAME = 200


@dataclass(slots=True)
class Span:
    """Ids are lower-case hex and times are nanoseconds. `error` is None unless the span failed."""

    trace_id: str
    id: str
    parent_id: str
    name: str
    start: int
    end: int
    attributes: Json
    resource: Json = field(default_factory=dict)
    events: dict[str, Json] = field(default_factory=dict)
    error: str | None = None


@dataclass(slots=True)
class Export:
    """`rejected` has one reason for each span that could not be used. A warning loses nothing."""

    spans: list[Span] = field(default_factory=list)
    rejected: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def need_few_spans(count: int) -> None:
    if count > MAX_SPANS:
        raise TooLarge(f"An export may hold {MAX_SPANS:,} spans. Send smaller batches.")


def span_checked(span: Span) -> Span:
    for name, value, size in (("trace id", span.trace_id, 16), ("span id", span.id, 8)):
        if len(value) != size * 2 or not value.strip("0"):
            raise ValueError(f"the {name} should be {size} bytes and not all zeros")
    if not (0 < span.start <= MAX_NANOSECONDS and 0 <= span.end <= MAX_NANOSECONDS):
        raise ValueError("its start or end time is missing or out of range")
    span.end = max(span.start, span.end)
    if len(span.parent_id) != 16 or not span.parent_id.strip("0"):
        span.parent_id = ""
    return span


def resource_names(attributes: Json) -> Json:
    """Every span of a resource is read with its attributes, so only those that name something are kept."""
    keys = (AGENT_KEY, SERVICE_KEY, *THREAD_KEYS, *SUBJECT_KEYS)
    return {key: name_read(attributes[key]) for key in keys if key in attributes}


def name_read(value: object) -> str | None:
    return without_nul(as_text(value).strip()[:MAX_NAME]) or None


def double_read(number: float) -> float | str:
    return number if math.isfinite(number) else json.dumps(number)
