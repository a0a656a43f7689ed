from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from tenants.actors import Actor
from tenants.audit.models import TURN_MADE
from tenants.audit.schemas import AuditFilter
from tenants.audit.services import audit_list
from tenants.console.access import console
from tenants.console.paging import paged, query_of
from tenants.operators.names import names_of


@console
def audit(request: HttpRequest, actor: Actor) -> HttpResponse:
    query = query_of(request, AuditFilter)
    entries = audit_list(actor, query)
    page = paged(request, entries if request.GET.get("turns") else entries.exclude(action=TURN_MADE))
    named = [entry.target_id for entry in page if entry.action.startswith(("members.", "keys."))]
    names = names_of([*named, *(entry.actor for entry in page)])
    rows = [(entry, names[entry.actor], names.get(entry.target_id, entry.target_id)) for entry in page]
    return render(request, "audit/list.html", {"page": page, "rows": rows, "filtered": bool(query.filters())})
