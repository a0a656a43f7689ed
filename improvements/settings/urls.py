from django.urls import path

from improvements.settings import views
from improvements.settings.api import AnalysisModelApi, SettingsApi

api = [
    path("improvements/settings", SettingsApi.as_view({"get": "retrieve", "patch": "partial_update"})),
    path("improvements/model", AnalysisModelApi.as_view({"get": "retrieve"})),
]

console = [
    path("analysis-settings", views.settings_page, name="improvement-settings"),
    path("analysis-settings/preview", views.preview, name="improvement-preview"),
]
