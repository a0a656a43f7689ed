from django.urls import path

from runtime.catalogue import views
from runtime.catalogue.api import ModelApi
from tenants.api.views import routes

api = routes("models", ModelApi)

console = [
    path("models", views.model_list, name="models"),
    path("models/new", views.model_new, name="model-new"),
    path("models/prices", views.model_prices, name="model-prices"),
    path("models/<id>", views.model_detail, name="model"),
    path("models/<id>/test", views.model_test, name="model-test"),
    path("models/<id>/delete", views.model_delete, name="model-delete"),
]
