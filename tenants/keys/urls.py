from django.urls import path

from tenants.api.views import routes
from tenants.keys import views
from tenants.keys.api import KeyApi

api = routes("keys", KeyApi)
console = [
    path("keys", views.keys, name="keys"),
    path("keys/new", views.key_new, name="key-new"),
    path("keys/<id>", views.key, name="key"),
    path("keys/<id>/switch", views.key_switch, name="key-switch"),
    path("keys/<id>/delete", views.key_delete, name="key-delete"),
]
