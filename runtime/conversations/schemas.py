from datetime import date
from typing import Annotated, Literal

from pydantic import Field

from tenants.api.paging import Paging
from tenants.schemas import Name

Day = Annotated[date, Field(ge=date(1970, 1, 1), le=date(9998, 12, 31))]


class Browsing(Paging):
    """The days are those on which a conversation began, in UTC, and both count."""

    agent: Name | None = None
    outcome: Name | None = None
    tool: Name | None = None
    person: Name | None = None
    since: Day | None = None
    until: Day | None = None
    source: Literal["live", "import", "otlp", "console", "runs"] | None = None
