"""Lists are paged by the value of their one sort column, so a page costs the same at any depth."""

import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated, Any, ClassVar, Generic, TypeVar

from django.db.models import Model, QuerySet
from pydantic import AfterValidator, BeforeValidator, Field

from tenants.errors import Invalid
from tenants.ids import first_id
from tenants.schemas import AnyTime, Json, Query, in_utc


def _with_plus(value: Any) -> Any:
    """In a query, the + of an offset that was not encoded arrives as a space."""
    return re.sub(r"(?<=:\d\d)(\.\d+)? (?=\d\d:?\d\d$)", r"\1+", value) if isinstance(value, str) else value


Row = TypeVar("Row", bound=Model)
Time = Annotated[AnyTime, BeforeValidator(_with_plus), AfterValidator(in_utc)]
# How far the time in an id may be from `created_at`: a late span can move the start of its turn.
DRIFT = timedelta(days=1)


class Paging(Query):
    limit: Annotated[int, Field(ge=1, le=200)] = 50
    cursor: Annotated[str, Field(max_length=200)] | None = None

    def filters(self) -> Json:
        """The other parameters that were given, as lookups."""
        return self.model_dump(exclude={"limit", "cursor"}, exclude_none=True, by_alias=True)


class Period(Paging):
    prefix: ClassVar[str]  # Of the rows' ids.

    since: Time | None = Field(None, serialization_alias="created_at__gte")
    until: Time | None = Field(None, serialization_alias="created_at__lt")

    def filters(self) -> Json:
        """Lists go by id, so a period also bounds the ids, or each newer row would be read and dropped."""
        bounds = {"id__gte": (self.since, -DRIFT), "id__lt": (self.until, DRIFT)}
        return super().filters() | {
            lookup: first_id(self.prefix, moment + drift)
            for lookup, (moment, drift) in bounds.items()
            if moment and 1970 < moment.year < 9999
        }


@dataclass
class Page(Generic[Row]):
    rows: list[Row]
    next_cursor: str | None


def page(rows: QuerySet[Row], paging: Paging) -> Page[Row]:
    """Newest first, unless `rows` is already ordered by a unique column."""
    order = str(rows.query.order_by[0]) if rows.query.order_by else "-id"
    column = order.removeprefix("-")
    if paging.cursor:
        after: dict[str, Any] = {f"{column}__{'lt' if order != column else 'gt'}": paging.cursor}
        strange = Invalid("cursor", "This is not a cursor of this list.")
        if column == "id" and not paging.cursor.startswith(getattr(rows.model, "prefix", "")):
            raise strange
        try:
            rows = rows.filter(**after)
        except ValueError:
            raise strange from None
    found = list(rows.order_by(order)[: paging.limit + 1])
    more = len(found) > paging.limit
    return Page(found[: paging.limit], str(getattr(found[-2], column)) if more else None)
