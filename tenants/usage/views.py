from datetime import date, timedelta
from typing import Annotated

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from pydantic import Field

from tenants.actors import Actor
from tenants.console.access import console
from tenants.console.charts import Chart, Point, bar_chart
from tenants.console.formats import money, number
from tenants.console.paging import paged, query_of
from tenants.keys.models import Key
from tenants.operators.names import names_of
from tenants.schemas import Query
from tenants.usage.ledger import budget_left, month_start
from tenants.usage.models import UsageLine
from tenants.usage.schemas import UsageFilter
from tenants.usage.summary import Total, day_totals, month_totals

SHOWN = 50


class Month(Query):
    month: Annotated[date, Field(gt=date(2000, 1, 1), lt=date(9000, 1, 1))] = Field(
        default_factory=month_start
    )


@console
def usage(request: HttpRequest, actor: Actor) -> HttpResponse:
    month, organisation = query_of(request, Month).month.replace(day=1), actor.organisation
    total, *parts = month_totals([organisation, *Key.visible_to(actor), *organisation.children.all()], month)
    left = budget_left(actor)
    context = {
        "month": month,
        "earlier": (month - timedelta(days=1)).replace(day=1),
        "later": (month + timedelta(days=31)).replace(day=1) if month < month_start() else None,
        "total": total,
        "left": None if left is None else max(left, 0),
        "parts": _largest(parts),
        "charts": _charts(day_totals(organisation, month)),
    }
    return render(request, "usage/month.html", context)


@console
def usage_lines(request: HttpRequest, actor: Actor) -> HttpResponse:
    query = query_of(request, UsageFilter)
    page = paged(request, UsageLine.visible_to(actor).filter(**query.filters()))
    names = names_of(line.key_id for line in page)
    context = {
        "page": page,
        "rows": [(line, names.get(line.key_id)) for line in page],
        "query": query,
        "keys": Key.visible_to(actor).order_by("name").values_list("id", "name"),
    }
    return render(request, "usage/lines.html", context)


def _largest(parts: list[Total]) -> list[Total]:
    shown = [part for part in parts if part.calls or part.share is not None]
    return sorted(shown, key=lambda part: (bool(part.tone), part.cost, part.calls), reverse=True)[:SHOWN]


def _charts(days: dict[date, Total]) -> list[Chart]:
    labelled = [(date_format(day, "j M"), total) for day, total in days.items()]
    return [
        bar_chart(_("Cost per day"), [Point(day, total.known_cost) for day, total in labelled], money),
        bar_chart(_("Model calls per day"), [Point(day, total.calls) for day, total in labelled], number),
    ]
