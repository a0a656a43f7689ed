from django.urls import path

from improvements.analyses import views
from improvements.analyses.api import AnalysisApi
from tenants.api.views import routes

api = routes("improvements/analyses", AnalysisApi, "analyses")

console = [
    path("analyses", views.analysis_list, name="analyses"),
    path("analyses/<id>", views.analysis_page, name="analysis"),
    path("analyses/<id>/traces/<trace_id>", views.analysis_trace, name="analysis-trace"),
]
