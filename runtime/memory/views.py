from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from runtime.agents.users import agents_shown
from runtime.memory import services
from runtime.memory.forms import KINDS, NewRecordForm, RecordForm, StoreForm
from runtime.memory.models import Memory, MemoryStore
from runtime.memory.schemas import Kind, MemoryIn, MemoryPatch, StoreIn
from tenants.actors import Actor
from tenants.console.access import console
from tenants.console.forms import ServiceForm
from tenants.console.links import org_redirect, org_url
from tenants.console.paging import paged, query_of
from tenants.schemas import Query


class RecordSearch(Query):
    q: str = ""
    kind: Kind | None = None
    subject_id: str | None = None


@console
def store_list(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.need("memory")
    shared = Count("records", filter=Q(records__subject_id=None))
    page = paged(request, MemoryStore.visible_to(actor).annotate(size=Count("records"), shared=shared))
    return render(request, "memory/list.html", {"page": page})


@console
def store_new(request: HttpRequest, actor: Actor) -> HttpResponse:
    services.need_memory_writer(actor)
    form = StoreForm.of(request)
    if form.submit(lambda data: services.store_create(actor, StoreIn.parse(data))):
        return org_redirect(actor, "memory-store", form.result.id)
    return _form_page(request, actor, form, _("New memory store"))


@console
def store_detail(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    actor.need("memory")
    store, query = MemoryStore.find(actor, id), query_of(request, RecordSearch)
    filters = query.model_dump(exclude={"q"}, exclude_none=True)
    records = Memory.visible_to(actor).filter(store=store, text__icontains=query.q.strip(), **filters)
    context = {"store": store, "page": paged(request, records), "query": query, "kinds": KINDS}
    context |= {"filtered": bool(filters or query.q), "users": agents_shown(actor, "memory_store", [id])}
    return render(request, "memory/store.html", context)


@console
def store_rename(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    services.need_memory_writer(actor)
    store = MemoryStore.find(actor, id)
    form = StoreForm.of(request, vars(store))
    if form.submit(lambda data: services.store_rename(actor, id, StoreIn.parse(data))):
        return org_redirect(actor, "memory-store", id)
    return _form_page(request, actor, form, _("Rename the store"), store)


@require_POST
@console
def store_delete(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    services.store_delete(actor, id)
    messages.success(request, _("The store and its records are deleted."))
    return org_redirect(actor, "memory")


@console
def record_new(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    services.need_memory_writer(actor)
    store, form = MemoryStore.find(actor, id), NewRecordForm.of(request)
    if form.submit(lambda data: services.memory_create(actor, MemoryIn.parse(data | {"store_id": id}))):
        return org_redirect(actor, "memory-store", id)
    return _form_page(request, actor, form, _("New record"), store)


@console
def record_edit(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    services.need_memory_writer(actor)
    record = Memory.find(actor, id)
    form = RecordForm.of(request, vars(record))
    if form.submit(lambda data: services.memory_update(actor, id, MemoryPatch.parse(data))):
        return org_redirect(actor, "memory-store", record.store_id)
    return _form_page(request, actor, form, _("Edit the record"), record.store)


@require_POST
@console
def record_delete(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    record = services.memory_delete(actor, id)
    messages.success(request, _("The record is deleted."))
    return org_redirect(actor, "memory-store", record.store_id)


def _form_page(
    request: HttpRequest, actor: Actor, form: ServiceForm, title: str, store: MemoryStore | None = None
) -> HttpResponse:
    back = org_url(actor, "memory-store", store.id) if store else org_url(actor, "memory")
    context = {"title": title, "back": back, "back_label": store.name if store else _("Memory")}
    return form.page(request, "components/form_page.html", context)
