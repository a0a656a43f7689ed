from typing import TypeVar

from django.db.models import QuerySet
from django.http import HttpRequest

from tenants.api.paging import Page, Paging, Row, page
from tenants.schemas import Query

Filter = TypeVar("Filter", bound=Query)


class Rows(list[Row]):
    """One page of a list, for components/pagination.html."""

    def __init__(self, found: Page[Row]) -> None:
        super().__init__(found.rows)
        self.rows, self.next_cursor = found.rows, found.next_cursor


def query_of(request: HttpRequest, schema: type[Filter]) -> Filter:
    """The filters in the URL. A filter bar sends empty values, and links may carry other parameters."""
    return schema.parse({name: value for name in schema.model_fields if (value := request.GET.get(name))})


def paged(request: HttpRequest, rows: QuerySet[Row]) -> Rows[Row]:
    return Rows(page(rows, query_of(request, Paging)))
