from datetime import datetime
from typing import Annotated, Literal, get_args

from pydantic import Field

from tenants.api.paging import Paging
from tenants.events.kinds import EventType
from tenants.outbound import Url
from tenants.schemas import Json, Out, Ref, Schema, omitted

EventTypes = Annotated[list[EventType], Field(min_length=1, max_length=20)]


class EventFilter(Paging):
    after: Ref | None = None
    type: EventType | None = None


class EventOut(Out):
    id: str
    object: Literal["event"] = "event"
    type: EventType
    data: Json
    created_at: datetime


class EventList(Out):
    """Oldest first. `next_cursor` is the last event's id, and null when there was no event."""

    object: Literal["list"] = "list"
    data: list[EventOut]
    next_cursor: str | None


class WebhookIn(Schema):
    url: Url
    events: EventTypes = list(get_args(EventType))


class WebhookPatch(Schema):
    url: Url = omitted()
    events: EventTypes = omitted()
    disabled: bool = omitted()


class WebhookOut(Out):
    id: str
    object: Literal["webhook"] = "webhook"
    url: str
    events: list[EventType]
    key_id: str | None
    disabled: bool
    failing_since: datetime | None
    last_error: str | None
    created_at: datetime


class NewWebhookOut(WebhookOut):
    secret: str


class DeliveryOut(Out):
    id: str
    object: Literal["webhook_delivery"] = "webhook_delivery"
    webhook_id: str
    event_id: str | None
    type: str
    status: Literal["pending", "delivered", "failed"]
    attempts: int
    response_status: int | None
    error: str | None
    last_attempt_at: datetime | None
    next_attempt_at: datetime | None
    created_at: datetime
