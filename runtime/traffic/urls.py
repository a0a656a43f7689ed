from django.urls import path

from runtime.traffic import views
from runtime.traffic.api import ConversationApi, OtlpApi
from tenants.api.views import routes

api = [*routes("conversations", ConversationApi), *routes("otlp/v1", OtlpApi, "otlp")]
console = [
    path("imports", views.imports, name="imports"),
    path("imports/<id>", views.upload, name="import"),
]
