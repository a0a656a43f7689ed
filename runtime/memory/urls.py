from django.urls import path

from runtime.memory import views
from runtime.memory.api import MemoryApi, StoreApi
from tenants.api.views import routes

api = [*routes("memory-stores", StoreApi), *routes("memory", MemoryApi)]

console = [
    path("memory", views.store_list, name="memory"),
    path("memory/new", views.store_new, name="memory-store-new"),
    path("memory/records/<id>", views.record_edit, name="memory-record"),
    path("memory/records/<id>/delete", views.record_delete, name="memory-record-delete"),
    path("memory/<id>", views.store_detail, name="memory-store"),
    path("memory/<id>/rename", views.store_rename, name="memory-store-rename"),
    path("memory/<id>/add", views.record_new, name="memory-record-new"),
    path("memory/<id>/delete", views.store_delete, name="memory-store-delete"),
]
